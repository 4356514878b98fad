// The top of the base. Metal, dielectric and glass share their facets, so they are one GGX lobe whose
// reflectance is a sum of curves. Refraction is that of Walter et al. 2007.
import bsdf.conventions;
import bsdf.fresnel;
import bsdf.ggx;
import core.math;

struct Specular
{
    Ggx ggx = {};
    float3 albedo = float3(0); // Reflected and transmitted.

    // The factors of the curves.
    float3 constant = float3(0);
    float3 grazing = float3(0);    // Of `schlick_weight`.
    float3 dip = float3(0);        // See `edge_dip`.
    float3 dielectric = float3(0); // Of the Fresnel reflectance at `eta`.
    float3 glass = float3(0);      // Of that at `glass_eta`,
    float3 through = float3(0);    // and of the rest.
    float eta = 1;
    float glass_eta = 1; // 1 for a sheet, which transmits the mirror image of its reflection.

    property bool transmits { get { return HAS_GLASS && any(through > 0); } }

    [mutating]
    void dim(float3 factor)
    {
        albedo *= factor;
        constant *= factor;
        grazing *= factor;
        dip *= factor;
        dielectric *= factor;
        glass *= factor;
        through *= factor;
    }

    // What one facet does with light at that cosine. Returns the chance that a sample goes through it.
    float split(float cosine, out float3 reflectance, out float3 transmittance)
    {
        reflectance = max(constant + schlick_weight(cosine) * (grazing - dip * cosine * (1 - cosine)), 0);
        reflectance += dielectric * fresnel_dielectric(cosine, eta);
        transmittance = 0;
        if (!HAS_GLASS || (glass_eta == 1 && !transmits))
            return 0;
        float fresnel = glass_eta == 1 ? 0 : min(fresnel_dielectric(cosine, glass_eta), 1);
        reflectance += glass * fresnel;
        // Rounding must not let total internal reflection leak.
        transmittance = through * (fresnel < 1 - 1e-6 ? 1 - fresnel : 0);
        return mean_of(transmittance) / max(mean_of(transmittance + reflectance), 1e-30);
    }

    float3 transmitted(float3 wo, float3 facet)
    {
        return glass_eta == 1 ? mirrored(reflected(wo, facet), ggx.normal) : refracted(wo, facet, glass_eta);
    }

    // The value, and in w the density once this lobe is chosen.
    float4 evaluate(float3 wo, float3 wi, bool is_beyond)
    {
        float height = dot(wi, ggx.normal);
        if (ggx.is_smooth || (is_beyond ? -height : height) <= 0)
            return 0;
        float3 facet = wo + wi;
        float gathering = 1; // The solid angle that a facet reflects into over the one it sends `wi` into.
        if (is_beyond && glass_eta == 1)
        {
            facet = wo + mirrored(wi, ggx.normal);
        }
        else if (is_beyond)
        {
            facet = (wo + glass_eta * wi) * (glass_eta > 1 ? -1 : 1);
            if (dot(facet, ggx.normal) <= 0 || dot(wo, facet) <= 0 || dot(wi, facet) >= 0)
                return 0;
            gathering = -4 * dot(wo, facet) * dot(wi, facet) * sqr(glass_eta / dot(facet, facet));
        }
        facet = normalize(facet);
        float3 reflectance, transmittance;
        float chance = split(saturate(dot(wo, facet)), reflectance, transmittance);
        float2 lobe = gathering * ggx.evaluate(wo, wi, facet, !transmits);
        return lobe.xxxy * (is_beyond ? float4(transmittance, chance) : float4(reflectance, 1 - chance));
    }
}
