import core.affine;
import core.math;

// Beyond this, areas and ray distances would overflow.
static const float LARGEST_COORDINATE = 1e15;

struct Box
{
    float3 low, high;

    static Box empty() { return { float3(FAR), float3(-FAR) }; }

    // Empty when the sphere is out of range or not a number.
    static Box around(float3 centre, float3 radius)
    {
        bool usable = all(abs(centre) + abs(radius) < LARGEST_COORDINATE);
        return { usable ? centre - radius : FAR, usable ? centre + radius : -FAR };
    }

    property bool is_empty { get { return any(low > high); } }

    property float3 centre { get { return 0.5 * (low + high); } }

    property float3 size { get { return max(high, low) - low; } }

    // Half the surface area.
    property float area { get { return size.x * (size.y + size.z) + size.y * size.z; } }

    Box joined(Box other) { return { min(low, other.low), max(high, other.high) }; }

    Box clipped(Box other) { return { max(low, other.low), min(high, other.high) }; }

    // Grown by what the transform, and its inverse on a ray, can lose to rounding.
    Box transformed(Affine transform)
    {
        if (is_empty)
            return empty();
        let magnitudes = transform.absolute();
        float3 error = 1e-6 * magnitudes.point(max(abs(low), abs(high)));
        return around(transform.point(centre), magnitudes.direction(0.5 * size) + error);
    }
}

// Unsigned numbers in the order of the floats, all above 0, so that an atomic maximum can gather them.
uint3 ordered(float3 v)
{
    return asuint(v) ^ (uint3(asint(v) >> 31) | 0x80000000);
}

float3 unordered(uint3 v)
{
    return asfloat(v ^ (~uint3(int3(v) >> 31) | 0x80000000));
}
