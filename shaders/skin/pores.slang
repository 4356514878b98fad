// Pores, as dimples scattered through space, so that they need no texture coordinates.
import core.math;
import core.sobol;

// The slope of a relief that is 1 deep, with about one pore to a unit square. Each of three lattices, turned
// against one another so that no rows show, holds a dimple somewhere in each cell.
float3 pore_slope(float3 point)
{
    let turn = float3x3(2, -1, 2, 2, 2, -1, -1, 2, 2) / 3;
    var lattice_from_point = float3x3(0.6, 0.8, 0, -0.64, 0.48, 0.6, 0.48, -0.36, 0.8);
    float3 slope = 0;
    [loop]
    for (uint lattice = 0; lattice < 3; lattice++)
    {
        float3 place = mul(lattice_from_point, point);
        uint3 cell = uint3(int3(floor(place)));
        uint bits = hash(cell.x + hash(cell.y + hash(cell.z + lattice)));
        float4 u = float4((bits >> uint4(0, 8, 16, 24)) & 255) / 255;
        float radius = lerp(0.2, 0.4, u.w);
        float3 offset = (frac(place) - lerp(radius, 1 - radius, u.xyz)) / radius;
        // The height is -(1 - offset^2)^2.
        slope += mul(4 * max(1 - dot(offset, offset), 0) / radius * offset, lattice_from_point);
        lattice_from_point = 0.8 * mul(turn, lattice_from_point);
    }
    return slope;
}
