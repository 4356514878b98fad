// A latlong image as a light. Directions here are in the dome's own space.
//
// The image is a grid of bilinear patches between texel centres, with a row more for the poles. A sample
// walks down a quadtree of their masses (Clarberg et al. 2005), which keeps strata compact, and ends
// with an exact bilinear warp, so a sun of one texel is followed as closely as a sky. The top of the
// tree exists once for each of a few hundred receiver normals, weighted by the cosine.
import core.dispatch;
import core.math;
import lights.conventions;
import materials.texture;

static const uint BINS_ACROSS_A_FACE = 7;
// The bin of a receiver with no normal. Its tree is the only one that goes all the way down.
static const uint ALL_SIDES = 6 * BINS_ACROSS_A_FACE * BINS_ACROSS_A_FACE;
static const float BIN_RADIUS = 0.21; // Radians.

// BSDF sampling finds the dim, wide parts of a sky well enough (Karlík et al. 2019, "MIS Compensation").
// They keep a share because it cannot see through glass as shadow rays do.
static const float SHARE_OF_THE_DIM = 0.2;

uint bin_of(float3 normal)
{
    float3 size = abs(normal);
    float largest = max_of(size);
    if (largest == 0)
        return ALL_SIDES;
    uint axis = size.x == largest ? 0 : size.y == largest ? 1 : 2;
    float3 turned = axis == 0 ? normal : axis == 1 ? normal.yzx : normal.zxy;
    uint2 at = min(uint2((turned.yz / largest + 1) * (0.5 * BINS_ACROSS_A_FACE)), BINS_ACROSS_A_FACE - 1);
    return ((2 * axis + uint(turned.x < 0)) * BINS_ACROSS_A_FACE + at.y) * BINS_ACROSS_A_FACE + at.x;
}

float3 normal_of(uint bin)
{
    uint face = bin / (BINS_ACROSS_A_FACE * BINS_ACROSS_A_FACE);
    float2 at = uint2(bin, bin / BINS_ACROSS_A_FACE) % BINS_ACROSS_A_FACE;
    float3 turned = normalize(float3(face % 2 == 0 ? 1 : -1, (at + 0.5) * (2.0 / BINS_ACROSS_A_FACE) - 1));
    return face < 2 ? turned : face < 4 ? turned.zxy : turned.yzx;
}

// (0, 0) is the image's top left.
float2 latlong_of(float3 direction)
{
    float longitude = any(direction.xz != 0) ? atan2(direction.x, direction.z) : 0;
    return saturate(float2(0.5 - longitude * (0.5 * INV_PI), atan2(length(direction.xz), direction.y) * INV_PI));
}

float3 direction_of(float2 latlong)
{
    float longitude = PI - 2 * PI * latlong.x;
    float from_pole = PI * latlong.y;
    return float3(sin(from_pole) * sin(longitude), cos(from_pole), sin(from_pole) * cos(longitude));
}

// Draws from 0 to 1 with a density that runs straight from `start` to `end`.
float sample_ramp(float u, float start, float end)
{
    float ratio = start / (start + end);
    float divisor = ratio + safe_sqrt(lerp(sqr(ratio), sqr(1 - ratio), u));
    return divisor > 0 ? min(u / divisor, 1) : u;
}

// Corners come top left, top right, bottom left, bottom right; so do the children of a node.
struct Patch
{
    float3 colors[4];
    float4 weights;
}

struct Environment
{
    Texture* texture;
    float4* masses; // [bin][level, coarsest first][row][column], four siblings at a time.
    uint2 size;     // In texels.
    uint level_count;
    uint cell_level; // The finest that each bin has to itself.
    uint bin_stride;
    float mean;
    uint level_starts[18];

    // How many nodes a level has each way. Level 0 is the patches.
    uint2 nodes(uint level) { return (uint2(size.x - 1, size.y) >> level) + 1; }

    // The four nodes of a level under one node of the level above.
    float4* children(uint bin, uint level, uint2 parent)
    {
        uint start = (level < cell_level ? ALL_SIDES : bin) * bin_stride + level_starts[level];
        return masses + (start + parent.y * nodes(level + 1).x + parent.x);
    }

    float mass(uint bin, uint level, uint2 node)
    {
        return ((float*)children(bin, level, node / 2))[node.x % 2 + node.y % 2 * 2];
    }

    float total(uint bin) { return sum_of(load_wide(masses + bin * bin_stride)); }

    // Of the part of the light that sampling looks for.
    float irradiance(uint bin) { return total(bin) * (2 * PI * PI) / (float(size.x) * size.y); }

    float2 latlong_at(float2 patches) { return (patches + float2(0.5, -0.5)) / size; }

    Patch patch(uint2 at)
    {
        uint2 columns = uint2(at.x, at.x + 1 < size.x ? at.x + 1 : 0);
        uint2 rows = uint2(max(at.y, 1) - 1, min(at.y, size.y - 1));
        float2 widths = sin((float2(rows) + 0.5) * (PI / size.y));
        Patch patch;
        [ForceUnroll]
        for (int i = 0; i < 4; i++)
        {
            patch.colors[i] = max(load_texel(texture, uint2(columns[i % 2], rows[i / 2])).xyz, 0);
            float brightness = mean_of(patch.colors[i]);
            patch.weights[i] = widths[i / 2] * max(brightness - mean, SHARE_OF_THE_DIM * brightness);
        }
        return patch;
    }

    LightSample light_in(Patch patch, uint2 at, float2 within, float3 direction, uint bin)
    {
        float4 shares = float2(1 - within.x, within.x).xyxy * float2(1 - within.y, within.y).xxyy;
        LightSample light = {};
        light.direction = direction;
        [ForceUnroll]
        for (int i = 0; i < 4; i++)
            light.radiance += shares[i] * patch.colors[i];
        uint2 cell = at >> cell_level;
        float seen = mass(bin, cell_level, cell);
        float density = dot(shares, patch.weights) / mass(ALL_SIDES, cell_level, cell) * (seen / total(bin));
        float solid_angle = 2 * PI * PI * max(length(direction.xz), 1e-6) / (float(size.x) * size.y);
        light.pdf = seen > 0 ? density / solid_angle : 0;
        return light;
    }

    LightSample toward(float3 direction, uint bin)
    {
        float2 patches = latlong_of(direction) * size + float2(-0.5, 0.5);
        patches.x += patches.x < 0 ? size.x : 0;
        uint2 at = min(uint2(patches), nodes(0) - 1);
        return light_in(patch(at), at, patches - at, direction, bin);
    }

    LightSample sample(float2 u, uint bin)
    {
        uint2 at = 0;
        [loop]
        for (int level = level_count - 1; level >= 0; level--)
        {
            float4 four = load_wide(children(bin, level, at));
            bool right = takes_second(u.x, four.x + four.z, four.y + four.w);
            bool lower = takes_second(u.y, right ? four.y : four.x, right ? four.w : four.z);
            at = 2 * at + uint2(right, lower);
        }
        let chosen = patch(at);
        float2 within;
        within.x = sample_ramp(u.x, chosen.weights.x + chosen.weights.z, chosen.weights.y + chosen.weights.w);
        float2 column = lerp(chosen.weights.xz, chosen.weights.yw, within.x);
        within.y = sample_ramp(u.y, column.x, column.y);
        float2 latlong = latlong_at(at + within);
        var light = light_in(chosen, at, within, direction_of(latlong), bin);
        // Half of each patch at a pole lies past it.
        if (latlong.y < 0 || latlong.y > 1)
            light.pdf = 0;
        return light;
    }
}
