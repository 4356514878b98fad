// `IBsdf`, and what holds for every BSDF and each of its lobes.
//
// - Directions are in world space, of unit length, and point away from the surface: `wo` back along the
//   path, `wi` towards the light. A lobe's normal is on the side of `wo`.
// - A value includes the cosine at `wi`. A density is per solid angle.
// - A smooth lobe is a delta: it can be sampled, and adds nothing to a value or a density.
// - A lobe does not scale refracted radiance by the squared index: integrator/nested_dielectrics.slang does.
// - A lobe is built for one `wo`. Its `albedo` is the light that it returns in a white furnace, and a layer
//   hands on what it does not reflect. That keeps energy, and gives up reciprocity.

// `lobe_switches` in render/switches.py sets these three. Each implies those before it.
extern static const bool HAS_COAT = true;
extern static const bool HAS_GLASS = true;
// Off, there is no subsurface, fuzz, thin film, anisotropy, rough diffuse or `metal_color`.
extern static const bool HAS_RARE_LOBES = true;

// Views are taken to be no more grazing than this.
static const float LEAST_COSINE = 1e-5;

enum Side : uint
{
    Reflection,
    Transmission,
    Volume,
    Both, // A fibre's.
}

// Which lobes the light is from. Only light path expressions ask, and the compiler drops it from other kernels.
struct Lobes
{
    Side side = Side.Reflection;
    float3 coat_share = float3(0); // Of the specular light.
    float3 fuzz_share = float3(0);

    // With `Side.Both`, what is transmitted. It is kept in the place of the fuzz, which a fibre lacks.
    property float3 through_share { get { return fuzz_share; } set { fuzz_share = newValue; } }
}

struct BsdfValue
{
    float3 diffuse = float3(0);
    float3 specular = float3(0);
    float pdf = 0; // The choice of lobe included.
    Lobes lobes = {};
}

static const uint SAMPLE_DELTA = 1;      // Next-event estimation cannot take it.
static const uint SAMPLE_REFRACTED = 2;  // Through the glass lobe.
static const uint SAMPLE_PASSED = 4;     // Straight on, as a shadow ray would go.
static const uint SAMPLE_SUBSURFACE = 8; // Into `interior(m, true)`, to come out by `subsurface_exit`.

struct BsdfSample
{
    float3 direction = float3(0);
    float3 weight = float3(0);        // Value over density; 0 ends the path.
    float3 diffuse_share = float3(0); // Of the weight.
    float pdf = 0;                    // 0 with SAMPLE_DELTA.
    float eta = 1;                    // The index of refraction beyond the surface over that before it.
    float roughness = 0;              // Of the lobe drawn, from 0 for a mirror to 1 for diffuse.
    uint flags = 0;
    Lobes lobes = {};

    bool has(uint flag) { return (flags & flag) != 0; }

    // Of a direction that is not the BSDF's own choice, and has yet to be weighed.
    static BsdfSample towards(float3 direction)
    {
        BsdfSample sample = { direction };
        sample.roughness = 1;
        return sample;
    }

    // With the weight and the density that go with the BSDF's value in its direction.
    BsdfSample weighed(BsdfValue value)
    {
        var sample = this;
        if (value.pdf > 1e-20)
        {
            float3 total = value.diffuse + value.specular;
            sample.weight = total / value.pdf;
            sample.diffuse_share = value.diffuse / max(total, 1e-30);
            sample.pdf = value.pdf;
            sample.lobes = value.lobes;
        }
        return sample;
    }
}

// How a surface or a particle scatters light towards one `wo`. Code that takes one is generic over its type.
interface IBsdf
{
    BsdfValue evaluate(float3 wi);

    // `u.xy` should be stratified together.
    BsdfSample sample(float3 u);

    // With which `sample` gives `wi`. The compiler drops the terms that only the value needs.
    float pdf(float3 wi) { return evaluate(wi).pdf; }

    // Both, as a path's vertex needs them. `wi` may be 0, and its value is then not used. Unless `given` is 0, the
    // sample is as if that direction had been drawn.
    BsdfSample sample_and_evaluate(float3 u, float3 given, float3 wi, out BsdfValue value)
    {
        value = evaluate(wi);
        if (any(given != 0))
            return BsdfSample.towards(given).weighed(evaluate(given));
        return sample(u);
    }

    // The share of its samples that are spread so widely that path guiding may take them over. Above 0, `given` may
    // be any direction.
    property float diffuse_chance { get; }

    property float3 albedo { get; }  // Of all but the light that passes unbent.
    property float coverage { get; } // The share of the light that does not.
    property float3 normal { get; }  // The shading normal on the side of `wo`; 0 if there is none.
    property bool is_delta { get; }  // Next-event estimation can add nothing.
    property bool transmits { get; } // Lights behind `normal` can add something.

    // How many light samples next-event estimation chooses from, up to 4. `is_choice_noisy` if it is left to chance
    // which of several lights a single one would go to.
    uint light_candidates(bool is_choice_noisy) { return 1; }

    // Whether other things can be made out in it or through it, as in a mirror or clear glass.
    bool is_sharp() { return false; }

    // Whether `wi` lies on the other side of a surface from `wo`.
    bool is_behind(float3 wi) { return false; }

    // Whether the real surface stands in the way of a direction that it reflects into.
    bool is_overhung(float3 wi) { return false; }
}
