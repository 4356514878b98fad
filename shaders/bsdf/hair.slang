// The fibre model: Chiang et al. 2016, "A Practical and Controllable Hair and Fur Model for Production Path Tracing",
// with the longitudinal lobe of d'Eon et al. 2011. See conventions.slang first.
//
// A fibre is a rough glass cylinder, and light leaves it from the point where it came in. The lobes are R, which is
// reflected; TT, which goes through; TRT, which is reflected once inside; and all that is reflected more often. Each is
// an attenuation times a density of the inclination from the fibre's cross-section, times one of the azimuth round it.
__exported import bsdf.conventions;
__exported import bsdf.parameters;
import bsdf.fresnel;
import core.math;

// How far the cuticle's scales shift each lobe's inclination, in multiples of their tilt.
static const float4 SHIFTS = float4(2, -1, -4, 0);

// One lobe's density of inclinations: von Mises and Fisher's distribution, averaged round a cone.
struct Inclinations
{
    float2 cone; // The cosine and sine of its inclination.
    float variance, sharpness;
    float height;

    __init(float2 cone, float variance)
    {
        this.cone = float2(abs(cone.x), cone.y);
        this.variance = clamp(variance, 1e-5, 100);
        sharpness = 1 / this.variance;
        height = sharpness / (1 - exp(-2 * sharpness));
    }

    // Per unit of the sine. The polynomials for Bessel's I0 are Abramowitz and Stegun's 9.8.1 and 9.8.2.
    float pdf(float2 inclination)
    {
        float2 gap = inclination - cone;
        float falloff = -0.5 * sharpness * dot(gap, gap), x = sharpness * inclination.x * cone.x;
        float t = sqr(x / 3.75), root = rsqrt(max(x, 3.75)), r = 3.75 * sqr(root);
        float near = 1.2067492 + t * (0.2659732 + t * (0.0360768 + t * 0.0045813));
        near = 1 + t * (3.5156229 + t * (3.0899424 + t * near));
        float far = 0.00916281 + r * (-0.02057706 + r * (0.02635537 + r * (-0.01647633 + r * 0.00392377)));
        far = 0.39894228 + r * (0.01328592 + r * (0.00225319 + r * (-0.00157565 + r * far)));
        return height * (x < 3.75 ? near : root * far) * exp(x < 3.75 ? falloff - x : falloff);
    }

    // A sine.
    float sample(float2 u)
    {
        float versine = -variance * log(1 - min(u.x * sharpness / height, ONE_BELOW));
        return clamp((1 - versine) * cone.y + safe_sqrt(versine * (2 - versine)) * cos(2 * PI * u.y) * cone.x, -1, 1);
    }
}

// One lobe's density of azimuths: the logistic distribution, trimmed to one turn.
struct Azimuths
{
    float centre;
    float sharpness;
    float kept; // By the trimming.

    __init(float centre, float scale)
    {
        this.centre = centre;
        sharpness = 1 / (clamp(scale, 1e-3, 100) * sqrt(PI / 8));
        float tail = exp(-PI * sharpness);
        kept = (1 - tail) / (1 + tail);
    }

    float pdf(float azimuth)
    {
        float gap = azimuth - centre;
        float falloff = exp(-sharpness * abs(gap - 2 * PI * round(gap * (0.5 * INV_PI))));
        return sharpness * falloff / (kept * sqr(1 + falloff));
    }

    float sample(float u)
    {
        float t = clamp((2 * u - 1) * kept, -ONE_BELOW, ONE_BELOW);
        return centre + log((1 + t) / (1 - t)) / sharpness;
    }
}

// The colour of a head of hair, by the paper's fit. intake/translate/materials/hair.py has its inverse.
float3 color_of_hair(float3 absorption, float azimuthal_scale)
{
    // The azimuthal roughness that gives this scale, less a term that matters only near 1.
    float b = saturate((safe_sqrt(sqr(0.265) + 4 * 1.194 * azimuthal_scale) - 0.265) / (2 * 1.194));
    return exp(-sqrt(absorption) * (5.969 + b * (-0.215 + b * (2.532 + b * (-10.73 + b * (5.574 + b * 0.245))))));
}

// Every lobe is sampled exactly, and is chosen by its attenuation.
struct HairBsdf : IBsdf
{
    float3 albedo; // Not one fibre's, which is nearly white, but the colour of many.
    float3 normal;
    Frame frame;   // x is along the fibre, towards its tip, and `wo` has the azimuth 0, which is that of z.
    float3 attenuations[4];
    float4 chances;
    Inclinations inclinations[4];
    Azimuths azimuths[3]; // The last lobe's are uniform.

    // The normal tells where across the fibre it is met.
    __init(OpenPbr m, float3 wo)
    {
        float3 along = m.geometry_tangent, across = cross(wo, along);
        frame.x = along;
        frame.y = normalize_or(across, Frame.around(along).y);
        frame.z = cross(frame.x, frame.y);
        normal = dot(m.geometry_normal, wo) < 0 ? -m.geometry_normal : m.geometry_normal;
        float2 view = float2(min(length(across), 1), dot(wo, along));
        float offset = normalize_or(float3(0, frame.to_local(normal).yz), float3(0, 0, 1)).y;

        // Seen along the fibre, the sines of the angles to the normal outside and inside are `offset` and `bent`.
        float eta = clamp(m.hair_ior, 1.001, 10);
        float inner_cosine = refracted_cosine(view.x, eta);
        float bent = offset * view.x / (eta * inner_cosine);
        float2 depths = sqrt(max(1 - float2(sqr(offset), sqr(bent)), 0));
        float3 absorption = clamp(m.hair_absorption, 0, 1e6);
        float3 crossing = exp(-absorption * (2 * depths.y / inner_cosine));
        float fresnel = fresnel_dielectric(view.x * depths.x, eta);
        float3 tints[3] = { clamp(m.hair_tint_r, 0, 1e3), clamp(m.hair_tint_tt, 0, 1e3),
                            clamp(m.hair_tint_trt, 0, 1e3) };
        float3 through = sqr(1 - fresnel) * crossing, round_trip = fresnel * crossing;
        attenuations[0] = tints[0] * fresnel;
        attenuations[1] = tints[1] * through;
        attenuations[2] = tints[2] * through * round_trip;
        attenuations[3] = attenuations[2] * round_trip / max(1 - round_trip, 1e-6);
        albedo = saturate(lerp(tints[1] * color_of_hair(absorption, m.hair_azimuthal_scale_tt), tints[0],
                               sqr(amplitude_from_eta(eta))));

        float outer = atan2(offset, depths.x), inner = atan2(bent, depths.y); // Lavapipe's asin is coarser.
        float4 shifts = SHIFTS * ((saturate(m.hair_cuticle_angle) - 0.5) * PI);
        float4 variances = { m.hair_variance_r, m.hair_variance_tt, m.hair_variance_trt, m.hair_variance_trt };
        float3 scales = { m.hair_azimuthal_scale_r, m.hair_azimuthal_scale_tt, m.hair_azimuthal_scale_trt };
        [ForceUnroll]
        for (int i = 0; i < 4; i++)
        {
            float2 turn = float2(cos(shifts[i]), sin(shifts[i]));
            float2 cone = float2(view.x * turn.x - view.y * turn.y, -(view.y * turn.x + view.x * turn.y));
            inclinations[i] = Inclinations(cone, variances[i]);
            chances[i] = mean_of(attenuations[i]);
        }
        chances /= max(dot(chances, 1), 1e-30);
        [ForceUnroll]
        for (int i = 0; i < 3; i++)
            azimuths[i] = Azimuths(2 * outer + i * (PI - 2 * inner), scales[i]);
    }

    property float coverage { get { return 1; } }
    property bool is_delta { get { return false; } }
    property bool transmits { get { return true; } }
    property float diffuse_chance { get { return 0; } }

    override uint light_candidates(bool is_choice_noisy) { return 4; }

    BsdfValue evaluate(float3 wi)
    {
        float3 local = frame.to_local(wi);
        float cosine = length(local.yz);
        return value_at(float2(cosine, local.x), cosine > 0 ? atan2(local.y, local.z) : 0);
    }

    BsdfSample sample(float3 u)
    {
        var inclination = inclinations[0];
        var azimuth = azimuths[0];
        float start = 0, end = chances[0], chance = chances[0];
        bool is_last = false;
        [ForceUnroll]
        for (int i = 1; i < 4; i++)
        {
            if (u.x >= end && chances[i] > 0)
            {
                inclination = inclinations[i];
                azimuth = azimuths[min(i, 2)];
                start = end;
                chance = chances[i];
                is_last = i == 3;
            }
            end += chances[i];
        }
        float within = saturate((u.x - start) / max(chance, 1e-30));
        float angle = is_last ? 2 * PI * within : azimuth.sample(within);
        float sine = inclination.sample(u.yz), cosine = safe_sqrt((1 - sine) * (1 + sine));
        float3 wi = normalize(frame.to_world(float3(sine, cosine * sin(angle), cosine * cos(angle))));
        return BsdfSample.towards(wi).weighed(value_at(float2(cosine, sine), angle));
    }

    BsdfValue value_at(float2 inclination, float azimuth)
    {
        BsdfValue value = {};
        value.lobes.side = Side.Both;
        [ForceUnroll]
        for (int i = 0; i < 4; i++)
        {
            float density = i < 3 ? azimuths[min(i, 2)].pdf(azimuth) : 0.5 * INV_PI;
            density *= inclinations[i].pdf(inclination);
            value.specular += attenuations[i] * density;
            value.pdf += chances[i] * density;
            if (i == 1)
                value.lobes.through_share = attenuations[i] * density;
        }
        value.lobes.through_share /= max(value.specular, 1e-30);
        return value;
    }
}

// Makes a surface that is partly a fibre either all fibre or none, by chance. A fibre is black to the surface model.
void choose_fibre(inout OpenPbr m, float u)
{
    float presence = saturate(m.geometry_opacity), chance = presence * saturate(m.hair_weight);
    m.hair_weight = u < chance ? 1 : 0;
    m.geometry_opacity = u < chance ? 1 : (presence - chance) / (1 - chance);
    if (u < chance)
    {
        m.base_opacity = 1;
        m.base_weight = m.base_metalness = m.specular_level = m.transmission_weight = 0;
        m.subsurface_weight = m.coat_weight = m.fuzz_weight = m.skin_weight = 0;
    }
}
