// After Woop, Benthin and Wald 2013, "Watertight Ray/Triangle Intersection".
import core.math;
import accel.leaf;

// Two triangles agree about their shared edge only if both round it alike, so the driver may neither
// fuse nor reorder these.
float3 strict_product(float3 a, float3 b)
{
    return spirv_asm {
        %value:$$float3 = OpFMul $a $b;
        OpDecorate %value NoContraction;
        result:$$float3 = OpCopyObject %value
    };
}

float3 strict_difference(float3 a, float3 b)
{
    return spirv_asm {
        %value:$$float3 = OpFSub $a $b;
        OpDecorate %value NoContraction;
        result:$$float3 = OpCopyObject %value
    };
}

// `v` from axis `first` on.
float3 turn(float3 v, uint first)
{
    return first == 0 ? v : first == 1 ? v.yzx : v.zxy;
}

bool excludes_zero(float3 v)
{
    return all(v > 0) || all(v < 0);
}

// Turns and shears space so that the ray runs along z.
struct Shear
{
    uint first_axis;
    float3 factors; // The turned direction's x / z, y / z and 1 / z.

    __init(float3 direction)
    {
        float3 size = abs(direction);
        first_axis = size.z >= max(size.x, size.y) ? 0 : size.x >= size.y ? 1 : 2;
        float3 turned = turn(direction, first_axis);
        factors = float3(turned.xy, 1) * (1 / turned.z);
    }
}

// The leaf's rows are turned already.
Crossing cross_triangle(Leaf leaf, float3 origin, Shear shear)
{
    origin = turn(origin, shear.first_axis);
    let corners = float3x3(asfloat(leaf.rows[0].xyz), asfloat(leaf.rows[1].xyz), asfloat(leaf.rows[2].xyz));
    let offsets = float3x3(strict_difference(corners[0], origin.x), strict_difference(corners[1], origin.y),
                           strict_difference(corners[2], origin.z));
    float3 z = offsets[2];
    float3 x = strict_difference(offsets[0], strict_product(z, shear.factors.x));
    float3 y = strict_difference(offsets[1], strict_product(z, shear.factors.y));

    // Rounding can make an edge function zero, which counts as inside, but cannot flip its sign.
    float3 edges = strict_difference(strict_product(x.yzx, y.zxy), strict_product(y.yzx, x.zxy));
    if (max_of(edges) > 0 && max_of(-edges) > 0)
        return Crossing.none();
    // Seen edge-on, a triangle has such zeros all along its line.
    float area = edges.x + edges.y + edges.z;
    [branch]
    if (edges.x * edges.y * edges.z == 0)
    {
        if (area == 0 || excludes_zero(x) || excludes_zero(y))
            return Crossing.none();
    }

    // On a sliver or a huge triangle the weights give a point that is well off the ray, though in the plane.
    // Meeting the plane through that point restores the digits that rays leaving the surface depend on.
    float3 weights = edges * (1 / area);
    float3 point = mul(offsets, weights);
    let points = transpose(corners);
    float3 normal = cross(points[1] - points[0], points[2] - points[0]) * (1 / area);
    float facing = dot(normal, float3(shear.factors.xy, 1));
    float depth = facing != 0 ? dot(normal, point) / facing : point.z;
    return { clamp(depth, -max_of(-z), max_of(z)) * shear.factors.z, weights.yz };
}
