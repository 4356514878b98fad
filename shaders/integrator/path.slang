// The state of a path between waves: 64 bytes, beside its ray.
import cameras.camera;
import core.math;
import lights.lights;

static const uint IS_PROBE = 1;
static const uint IN_MEDIUM = 2;
static const uint IN_SUBSURFACE = 4;
// The last vertex's shadow rays passed through clear glass, so what lies behind such glass is still
// weighed against them.
static const uint SEES_THROUGH_GLASS = 8;
static const uint IS_BENT = 16;       // By such glass, since that vertex.
static const uint IN_DIELECTRIC = 32; // Its slot of `LaunchParams.medium_stacks` is this path's.
static const uint IS_DISPERSED = 64;  // Its throughput has the colour of its wavelength.
static const uint KNOWS_INDEX = 128;  // Its slot of `LaunchParams.indices` is this path's.
// The two rays of a walk through skin; see integrator/skin.slang.
static const uint THICKNESS_PROBE = 1 << 8;
static const uint LEAVES_SKIN = 1 << 9;
static const uint HAS_CUTAWAY = 1 << 10; // Its slot of `LaunchParams.cutaways` is this path's.
static const uint HAS_GUIDES = 1 << 11;  // It has met the surface that guides the denoiser.
// Above its flags, a path counts the light samples beyond the first that its last vertex chose from, of which there
// are three at most, and then the see-through surfaces that it has crossed.
static const uint CANDIDATE = 1 << 12;
static const uint CROSSING = 1 << 14;

// What `Path.events` counts.
static const uint BOUNCE = 1;
static const uint INNER_REFLECTION = 1 << 10; // In glass that shadow rays pass.
static const uint STEP = 1 << 20;             // Through a medium.
static const uint MOST_STEPS = 2047;
static const uint SETS_OF_A_PATH = 1 << 20; // More than `Path.first_set` reaches in 300,000 events.

// Ten bits for each of three values from 0 to 1.
uint pack_fractions(float3 v)
{
    uint3 q = uint3(saturate(v) * 1023 + 0.5);
    return q.x | (q.y << 10) | (q.z << 20);
}

float3 unpack_fractions(uint bits)
{
    return float3((bits >> uint3(0, 10, 20)) & 1023) / 1023;
}

// The octahedral map (Cigolle et al. 2014). No unit vector packs to 0, which stands for the zero vector.
uint pack_direction(float3 v)
{
    float2 p = v.xy / (abs(v.x) + abs(v.y) + abs(v.z));
    p = v.z >= 0 ? p : (1 - abs(p.yx)) * select(p >= 0, float2(1), float2(-1));
    uint2 q = uint2(p * 32767 + 32768.5);
    return q.x | (q.y << 16);
}

float3 unpack_direction(uint bits)
{
    float2 p = (float2(bits & 0xffff, bits >> 16) - 32768) / 32767;
    float z = 1 - abs(p.x) - abs(p.y);
    p -= max(-z, 0) * select(p >= 0, float2(1), float2(-1));
    return bits == 0 ? 0 : normalize(float3(p, z));
}

struct Path
{
    float3 throughput;
    uint cell;

    // The last scattering vertex, as the lights saw it.
    float3 from_position;
    float pdf; // Of the direction taken there; 0 when next-event estimation could not have taken it.
    uint from_normal;
    uint from_link_set;
    uint diffuse_share;

    uint sample;
    Cone cone;
    uint events; // Three counts. Slang's own bit fields cannot be initialised.
    uint flags;

    property uint bounces { get { return events % INNER_REFLECTION; } }

    property uint inner_reflections { get { return events % STEP / INNER_REFLECTION; } }

    property uint crossings { get { return flags / CROSSING; } }

    property uint light_candidates
    {
        get { return flags % CROSSING / CANDIDATE + 1; }
        set { flags += (newValue - light_candidates) * CANDIDATE; }
    }

    property uint steps { get { return events / STEP; } }

    property bool from_camera { get { return bounces == 0 && steps == 0; } }

    bool has(uint flag) { return (flags & flag) != 0; }

    [mutating]
    void set(uint flag, bool on) { flags = on ? flags | flag : flags & ~flag; }

    Receiver receiver(float time) { return { from_position, unpack_direction(from_normal), from_link_set, time }; }

    // MIS weighs one sample of the BSDF against all of the lights' candidates.
    Arrival arrival(float time)
    {
        return { receiver(time), pdf / light_candidates, unpack_fractions(diffuse_share), has(IS_BENT) };
    }

    property uint event_count { get { return bounces + inner_reflections + crossings + steps; } }

    // The sampler's set 0 is the camera's, 1 is the shutter's, and each event after them has three.
    property uint first_set { get { return 2 + 3 * event_count; } }
}
