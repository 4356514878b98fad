// The surface model, OpenPBR Surface 1.1: fuzz over a coat over a base. See conventions.slang first.
__exported import bsdf.albedo_table;
__exported import bsdf.conventions;
__exported import bsdf.media;
__exported import bsdf.parameters;
__exported import bsdf.straight;
import bsdf.base;
import bsdf.choice;
import bsdf.coat;
import bsdf.fuzz;
import bsdf.ggx;
import bsdf.mixture;
import bsdf.normals;
import core.math;
import core.warps;

// Both sides of a surface scatter alike, except that solid glass and subsurface have an inside. Light never
// crosses the real surface but by a lobe that transmits, whatever the shading normals say.
struct OpenPbrBsdf : IBsdf
{
    float3 albedo;
    float3 up; // The geometric normal on the side of `wo`.
    float3 wo;
    Base base;
    Coat coat;
    Fuzz fuzz;
    LobeChoice choice;
    bool is_rounded; // It also reflects the light that is behind the real surface but before the shading normal.

    // `geometric_normal` is on the outside.
    __init(BsdfTables* tables, OpenPbr m, float3 towards_viewer, float3 geometric_normal, bool is_curved = false)
    {
        float facing = dot(towards_viewer, geometric_normal);
        up = facing < 0 ? -geometric_normal : geometric_normal;
        wo = towards_viewer + max(LEAST_COSINE - abs(facing), 0) * up;
        float3 shading_normal = facing_normal(m.geometry_normal, up);
        float3 facet_normal = reflecting_normal(shading_normal, up, wo);
        let mixture = Mixture(m);
        base = Base.around(shading_normal, facet_normal, tables, m, mixture, wo, facing < 0);
        coat = {};
        fuzz = {};

        float presence = saturate(m.geometry_opacity);
        float under_fuzz = presence;
        if (HAS_RARE_LOBES && m.fuzz_weight > 0)
        {
            // It lies on the coat, as far as there is one.
            float3 lying = lerp(shading_normal, facing_normal(m.geometry_coat_normal, up), saturate(m.coat_weight));
            fuzz = Fuzz.around(reflecting_normal(normalize_or(lying, up), up, wo), m, wo);
            fuzz.albedo *= presence;
            under_fuzz *= 1 - fuzz_cover(m, saturate(dot(wo, fuzz.normal)));
        }
        float3 under_coat = under_fuzz, darkening = 1;
        if (has_coat(m))
        {
            float reflectance;
            float3 coat_normal = reflecting_normal(facing_normal(m.geometry_coat_normal, up), up, wo);
            coat = Coat.around(coat_normal, tables, m, wo, reflectance);
            coat.dim(under_fuzz);
            under_coat *= coat_transmittance(m, coat.ggx.view_cosine(wo), reflectance);
            darkening = coat_darkening(m, mixture, base.albedo + base.passed, reflectance);
        }
        base.dim(under_coat, darkening);
        base.passed += 1 - presence;
        albedo = base.albedo + coat.albedo + fuzz.albedo;
        choice = LobeChoice.by({ mean_of(base.diffuse.albedo), mean_of(base.specular.albedo), coat.albedo,
                                 mean_of(fuzz.albedo), mean_of(base.beneath), mean_of(base.passed) });
        is_rounded = is_curved && !base.specular.transmits && chance(Lobe.Beneath) == 0;
    }

    property bool is_delta
    {
        get
        {
            float rough = chance(Lobe.Diffuse) + chance(Lobe.Fuzz) + (base.walks ? 0 : chance(Lobe.Beneath));
            rough += base.specular.ggx.is_smooth ? 0 : chance(Lobe.Specular);
            return rough + (coat.ggx.is_smooth ? 0 : chance(Lobe.Coat)) == 0;
        }
    }

    override bool is_sharp()
    {
        static const float ROUGHEST = 0.1;
        float blurred = chance(Lobe.Diffuse) + chance(Lobe.Fuzz) + chance(Lobe.Beneath);
        return blurred + (base.specular.ggx.roughness < ROUGHEST ? 0 : chance(Lobe.Specular)) == 0;
    }

    // A highlight mirrors one light at most, which a single sample would often pass over.
    override uint light_candidates(bool is_choice_noisy)
    {
        static const float ROUGHEST = 0.45;
        bool is_glossy = chance(Lobe.Specular) > 0 && base.specular.ggx.roughness < ROUGHEST;
        if (!is_choice_noisy || base.specular.transmits)
            return 1;
        return is_glossy || chance(Lobe.Coat) > 0 ? 4 : 2;
    }

    property bool transmits
    {
        get
        {
            bool is_frosted = base.specular.transmits && !base.specular.ggx.is_smooth;
            return is_frosted || (chance(Lobe.Beneath) > 0 && !base.walks);
        }
    }

    property float3 normal { get { return base.diffuse.normal; } }

    property float coverage { get { return saturate(1 - mean_of(base.passed)); } }

    // Only glass's own samples say whether they were refracted.
    property float diffuse_chance
    {
        get { return base.specular.transmits ? 0 : chance(Lobe.Diffuse) + (base.walks ? 0 : chance(Lobe.Beneath)); }
    }

    override bool is_behind(float3 wi) { return dot(wi, up) < 0; }

    override bool is_overhung(float3 wi) { return is_rounded && is_behind(wi); }

    BsdfValue evaluate(float3 wi)
    {
        BsdfValue value = {};
        float height = height_of(wi);
        bool is_beyond = HAS_GLASS && height < 0;
        if (is_beyond ? !transmits : height <= 0)
            return value;
        float cosine_pdf = max(dot(wi, normal) * (is_beyond ? -INV_PI : INV_PI), 0);
        if (chance(Lobe.Specular) > 0)
        {
            float4 lobe = base.specular.evaluate(wo, wi, is_beyond);
            value.specular = lobe.rgb;
            value.pdf = chance(Lobe.Specular) * lobe.w;
        }
        if (is_beyond)
        {
            value.lobes.side = Side.Transmission;
            value.diffuse = base.walks ? 0 : base.beneath * cosine_pdf;
            value.pdf += base.walks ? 0 : chance(Lobe.Beneath) * cosine_pdf;
            return value;
        }
        value.diffuse = base.diffuse.weight(wo, wi) * cosine_pdf;
        value.pdf += chance(Lobe.Diffuse) * cosine_pdf;
        if (chance(Lobe.Coat) > 0)
        {
            float2 lobe = coat.evaluate(wo, wi);
            value.specular += lobe.x;
            value.lobes.coat_share = lobe.x;
            value.pdf += chance(Lobe.Coat) * lobe.y;
        }
        if (chance(Lobe.Fuzz) > 0)
        {
            float pdf = fuzz.pdf(wi);
            value.specular += fuzz.albedo * pdf;
            value.pdf += chance(Lobe.Fuzz) * pdf;
            value.lobes.fuzz_share = fuzz.albedo * pdf;
        }
        value.lobes.coat_share /= max(value.specular, 1e-30);
        value.lobes.fuzz_share /= max(value.specular, 1e-30);
        return value;
    }

    BsdfSample sample(float3 u)
    {
        let proposed = propose(u);
        return proposed.weighed(evaluate(proposed.has(SAMPLE_DELTA) ? 0 : proposed.direction));
    }

    // A loop, so that `evaluate` is compiled once.
    override BsdfSample sample_and_evaluate(float3 u, float3 given, float3 wi, out BsdfValue value)
    {
        var proposed = BsdfSample.towards(given);
        if (all(given == 0))
            proposed = propose(u);
        BsdfValue last = {};
        value = {};
        [loop]
        for (int turn = 0; turn < 2; turn++)
        {
            value = last;
            last = evaluate(wi);
            wi = proposed.has(SAMPLE_DELTA) ? 0 : proposed.direction;
        }
        return proposed.weighed(last);
    }

    // The rest serves the methods above.

    float chance(Lobe lobe) { return choice.chance(lobe); }

    float height_of(float3 wi) { return is_rounded ? max(dot(wi, up), dot(wi, normal)) : dot(wi, up); }

    // A delta sample comes back whole, any other without weight or density, and a failed one without direction.
    BsdfSample propose(float3 u)
    {
        float its_chance;
        let lobe = choice.choose(u.x, its_chance);
        BsdfSample sample = {};
        if (its_chance == 0)
            return sample;
        if (lobe == Lobe.Passed)
        {
            sample.direction = -wo;
            sample.weight = base.passed;
            sample.flags = SAMPLE_DELTA | SAMPLE_PASSED;
        }
        else if (lobe == Lobe.Specular || lobe == Lobe.Coat)
            sample = propose_off_facet(HAS_COAT && lobe == Lobe.Coat, u);
        else
            sample = propose_by_cosine(lobe, u.xy);
        sample.weight /= its_chance;
        return sample;
    }

    BsdfSample propose_by_cosine(Lobe lobe, float2 u)
    {
        BsdfSample sample = {};
        bool is_fuzz = HAS_RARE_LOBES && lobe == Lobe.Fuzz, is_beneath = HAS_RARE_LOBES && lobe == Lobe.Beneath;
        sample.roughness = 1;
        let frame = Frame.around(is_fuzz ? fuzz.normal : normal);
        sample.direction = frame.to_world(sample_cosine_hemisphere(u));
        if (is_fuzz)
            sample.direction = fuzz.warp(sample.direction);
        if (is_beneath && base.walks)
        {
            sample.weight = base.beneath;
            sample.diffuse_share = 1;
            sample.lobes.side = Side.Transmission;
            sample.flags = SAMPLE_DELTA | SAMPLE_SUBSURFACE;
        }
        sample.direction *= is_beneath ? -1 : 1;
        keep_on_side(sample, is_beneath);
        return sample;
    }

    BsdfSample propose_off_facet(bool is_coat, float3 u)
    {
        let ggx = is_coat ? coat.ggx : base.specular.ggx;
        bool may_transmit = !is_coat && base.specular.transmits;
        float3 facet = ggx.is_smooth ? ggx.normal : ggx.sample(wo, u.xy, !may_transmit);
        BsdfSample sample = {};
        sample.direction = reflected(wo, facet);
        sample.roughness = ggx.roughness;
        sample.flags = ggx.is_smooth ? SAMPLE_DELTA : 0;
        sample.lobes.coat_share = is_coat ? 1 : 0;
        bool is_beyond = false;
        if (ggx.is_smooth || may_transmit)
        {
            float cosine = clamp(dot(wo, facet), LEAST_COSINE, 1), through = 0;
            float3 reflectance, transmittance = 0;
            if (is_coat)
                reflectance = coat.reflectance(cosine);
            else
                through = base.specular.split(cosine, reflectance, transmittance);
            is_beyond = HAS_GLASS && u.z < through;
            sample.weight = is_beyond ? transmittance / through : reflectance / max(1 - through, 1e-12);
        }
        if (is_beyond)
        {
            sample.direction = base.specular.transmitted(wo, facet);
            sample.eta = base.specular.glass_eta;
            sample.flags |= SAMPLE_REFRACTED;
            sample.lobes.side = Side.Transmission;
        }
        if (!ggx.is_smooth)
        {
            // Near its critical angle, frosted glass could lose most of its light to the wrong side. `evaluate`
            // leaves that part out, so it can be carried on as a delta.
            bool is_above_facets = (dot(sample.direction, ggx.normal) < 0) == is_beyond;
            bool is_stray = may_transmit && is_above_facets && is_on_wrong_side(sample, is_beyond);
            sample.weight *= is_stray ? ggx.unshadowed(wo, sample.direction) : 0;
            sample.flags |= is_stray ? SAMPLE_DELTA : 0;
            sample.direction *= is_above_facets ? 1 : 0;
        }
        keep_on_side(sample, is_beyond);
        return sample;
    }

    bool is_on_wrong_side(BsdfSample sample, bool is_beyond) { return (height_of(sample.direction) < 0) != is_beyond; }

    // A shading normal can send a sample to the wrong side of the real surface. A delta is mirrored back, which
    // keeps its light; any other is dropped, since its density would no longer hold.
    void keep_on_side(inout BsdfSample sample, bool is_beyond)
    {
        if (is_on_wrong_side(sample, is_beyond))
            sample.direction = sample.has(SAMPLE_DELTA) ? mirrored(sample.direction, up) : 0;
    }
}
