// `ILight`, and what every kind of light gives and takes. Directions are unit vectors in world space that point
// toward the light, and densities are over solid angle. A light's own densities leave out the chance that it is
// chosen, and a light ignores links: lights.slang adds both.
import core.math;
import geometry.object;
__exported import lights.emission_batch;
__exported import lights.kinds;
__exported import lights.tally;

// Lights that move within the shutter; curves, points, volumes and node graphs that emit; LightAPI on any surface;
// portals; light filters.
extern static const bool HAS_RARE_LIGHTS = true;

static const uint CAMERA_LINK_SET = ~0u;

struct Receiver
{
    float3 position;
    float3 normal; // Light from behind it is not sampled. Zero: it receives from all sides.
    uint link_set;
    float time;

    property bool has_normal { get { return any(normal != 0); } }
    property bool is_camera { get { return link_set == CAMERA_LINK_SET; } }
}

// What a light affects, and how much.
struct Influence
{
    float diffuse = 1;
    float specular = 1;
    uint link = 0;   // The collection that it lights. 0: everything.
    uint shadow = 0; // 0: ordinary shadows.
    uint group = 0;
}

// Light from one direction, whether next-event estimation chose it or a ray found it.
struct LightSample
{
    float3 direction = 0;
    float distance = 0; // Short of the emitter; FAR for an infinite light.
    float3 radiance = 0;
    float pdf = 0; // 0: there is no sample.
    // A ray that the BSDF drew with a lower density than this does not count the light. FAR: no ray does.
    float alone_below = 0;
    float diffuse = 1;
    float specular = 1;
    uint shadow = 0;
    uint group = 0;
    Site emission_site = NO_SITE; // Where emission that comes late has yet to multiply `radiance`.
    uint ray_flags = IS_IN_PLATE; // Of what emits,
    uint2 emitter = uint2(~0u);   // and its object and instance, if it is a surface.

    // A diffuse bounce finds such light as readily as a sample does. So it is left to the paths that glass
    // bends, which is exact, and shadow rays towards it do not pass that glass.
    property bool is_broad { get { return pdf < 1.1 * INV_PI && alone_below == 0; } }

    // Of what a caster makes of this light, the share that photons bring. A camera path that finds the light by chance
    // is brighter than its neighbours by about pi times this density, so small and bright lights are all theirs.
    property float photon_share { get { return alone_below == FAR ? 1 : smoothstep(0.5, 1.5, pdf); } }

    // Its MIS weight, where the BSDF has this density.
    float weight(float bsdf_pdf) { return bsdf_pdf < alone_below ? 1 : power_heuristic(pdf, bsdf_pdf); }

    // Only a shadow ray can tell what special shadows let through.
    [mutating]
    void apply(Influence influence)
    {
        diffuse = influence.diffuse;
        specular = influence.specular;
        shadow = influence.shadow;
        group = influence.group;
        if (shadow != 0)
            alone_below = FAR;
    }
}

// How a ray came to be traced.
struct Arrival
{
    Receiver from;
    float pdf; // The BSDF's. 0: that vertex had no next-event estimation.
    float3 diffuse_share;
    bool is_bent = false; // By glass that shadow rays pass straight.
    Tally tally = {};
    bool is_cast = false; // The ray leaves a caster, and photons bring their share of the light.
    float weighed_within = FAR; // Lights beyond this are left to the light samples; see integrator/visibility.slang.

    // Whether `gain` depends on a light's density.
    property bool needs_pdf { get { return pdf > 0 || is_cast; } }

    // Links and multipliers say what a light does to surfaces, so they leave the camera's rays alone.
    static Arrival from_camera() { return { { float3(0), float3(0), CAMERA_LINK_SET, 0 }, 0, float3(0) }; }

    // What the ray gains from a light that it found.
    float3 gain(LightSample light)
    {
        bool is_beyond = HAS_RAY_FLAGS && light.distance > weighed_within;
        bool is_alone = pdf == 0 || light.pdf == 0 || (is_bent && light.is_broad && !is_beyond);
        float weight = is_alone ? 1 : is_beyond || pdf < light.alone_below ? 0 : power_heuristic(pdf, light.pdf);
        if (is_cast)
            weight *= 1 - light.photon_share;
        float3 gained = light.radiance;
        if (!from.is_camera)
            gained *= weight * lerp(float3(light.specular), float3(light.diffuse), diffuse_share);
        tally.add(light.group, gained, light.radiance * (weight * light.diffuse * diffuse_share));
        return gained;
    }
}

// One light, or one instance of it. Code that takes one is generic over its type.
interface ILight
{
    // What says where a ray has found a light of this kind.
    associatedtype Found;

    property Influence influence { get; }

    // `chooser` picks a part of a light that has several, and `u` the place on it.
    LightSample sample(Receiver receiver, float2 u, Chooser chooser);

    // The light that reaches the receiver from there, with no density.
    LightSample evaluate(Receiver receiver, Found found);

    // With which `sample` gives that place.
    float pdf(Receiver receiver, Found found);

    // Both, as a ray needs them. The density may be left at 0 where its MIS weight does not depend on it.
    LightSample evaluate_with_pdf(Arrival arrival, Found found)
    {
        var light = evaluate(arrival.from, found);
        if (arrival.needs_pdf && max_of(light.radiance) > 0)
            light.pdf = pdf(arrival.from, found);
        return light;
    }
}

// A random number that a series of choices draws on.
struct Chooser
{
    float u;
    uint seed;
    float spent = 1; // The chance of the choices since `u` was new.

    // A float runs out of digits on the way to one of a million lights, long after stratification has
    // ceased to matter, so it is then replaced by a hash.
    [mutating]
    uint choose(float4 weights)
    {
        if (spent < 1.0 / 4096)
        {
            seed = (seed ^ asuint(u) ^ seed >> 16) * 0x21F0AAAD;
            seed = (seed ^ seed >> 15) * 0x735A2D97;
            u = fraction_of(seed ^ seed >> 15);
            spent = 1;
        }
        bool later = takes_second(u, weights.x + weights.y, weights.z + weights.w);
        float2 pair = later ? weights.zw : weights.xy;
        return 2 * uint(later) + uint(takes_second(u, pair.x, pair.y));
    }
}

// Takes the second of two ways with that chance, and stretches `u` to be uniform again.
bool takes_second(inout float u, float first, float second)
{
    float point = u * (first + second);
    bool taken = point >= first && second > 0;
    u = min(taken ? (point - first) / second : point / first, ONE_BELOW);
    return taken;
}

float sum_of(float4 v)
{
    return (v.x + v.y) + (v.z + v.w);
}

// Approximates the mean cosine over something whose angular radius has at most this sine. It is zero only
// when all of that lies past the horizon.
float wide_cosine(float cosine, float sin_size)
{
    return saturate(max(cosine, 0.25 * (cosine + sin_size)));
}

// How far a shadow ray may go toward a point without meeting a surface that the point lies on.
float short_of(float distance, float3 point)
{
    return max(distance * (1 - 1e-4) - 2e-6 * max_of(abs(point)), 0);
}

// Uniform over the directions within a cone around Z, given as 1 - cos so that a narrow one keeps its digits.
float3 sample_cone(float2 u, float versine)
{
    float drop = u.x * versine;
    float angle = 2 * PI * u.y - PI;
    return float3(safe_sqrt(drop * (2 - drop)) * float2(cos(angle), sin(angle)), 1 - drop);
}
