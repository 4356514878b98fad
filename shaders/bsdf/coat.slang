// A clear, tinted layer over the base.
import bsdf.albedo_table;
import bsdf.conventions;
import bsdf.fresnel;
import bsdf.ggx;
import bsdf.mixture;
import bsdf.parameters;
import core.math;

// The share of the base's light that shows, where the coat reflects `reflectance`.
float3 coat_transmittance(OpenPbr m, float cosine, float reflectance)
{
    float path = 1 / max(refracted_cosine(cosine, coat_eta(m)), 0.01);
    float3 tint = pow(clamp(m.coat_color, 1e-12, 1), path);
    return lerp(1, tint * (1 - reflectance), saturate(m.coat_weight));
}

// Light that the coat's underside sends back loses more to the base each time. A diffuse base sends it
// more of the grazing light that cannot get out.
float3 coat_darkening(OpenPbr m, Mixture mixture, float3 base_albedo, float reflectance)
{
    float eta = coat_eta(m);
    float diffusely = 1 - (1 - saturate(mean_fresnel_dielectric(min(eta, 3)))) / sqr(eta);
    float mirror_share = lerp(sqr(amplitude_from_eta(mixture.eta)), 1, mixture.metal);
    float returned = min(lerp(reflectance, diffusely, lerp(1, mixture.roughness, mirror_share)), 0.999);
    float3 darkening = (1 - returned) / (1 - saturate(base_albedo) * returned);
    return lerp(1, darkening, saturate(m.coat_weight) * saturate(m.coat_darkening));
}

struct Coat
{
    Ggx ggx = {};
    float eta = 1;
    float scale = 0;
    float albedo = 0;

    // `reflectance` is the albedo at full weight.
    static Coat around(float3 normal, BsdfTables* tables, OpenPbr m, float3 wo, out float reflectance)
    {
        Coat coat = {};
        coat.ggx = Ggx.around(normal, saturate(m.coat_roughness), m.geometry_tangent, m.coat_roughness_anisotropy);
        coat.eta = coat_eta(m);
        let facets = facet_albedo(tables, coat.ggx, wo, coat.eta);
        float compensation = facets.compensation(facets.fresnel).x;
        reflectance = min(facets.fresnel * facets.mirror * compensation, 1);
        coat.scale = saturate(m.coat_weight) * compensation;
        coat.albedo = saturate(m.coat_weight) * reflectance;
        return coat;
    }

    [mutating]
    void dim(float factor)
    {
        scale *= factor;
        albedo *= factor;
    }

    float reflectance(float cosine) { return scale * fresnel_dielectric(cosine, eta); }

    // The value, and the density once this lobe is chosen.
    float2 evaluate(float3 wo, float3 wi)
    {
        if (ggx.is_smooth || dot(wi, ggx.normal) <= 0)
            return 0;
        float3 facet = normalize(wo + wi);
        return ggx.evaluate(wo, wi, facet, true) * float2(reflectance(saturate(dot(wo, facet))), 1);
    }
}
