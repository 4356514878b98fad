// How much light a GGX surface returns after one bounce, which tells how much further bounces must add.
import bsdf.conventions;
import bsdf.fresnel;
import bsdf.ggx;
import core.dispatch;
import core.math;

// Nodes along the square roots of the view's cosine and of the roughness, and the signed fourth root of the
// reflectance at normal incidence. The last count is odd, so that eta = 1 is a node.
static const uint3 TABLE_SIZE = uint3(32, 24, 33);

struct FacetAlbedo
{
    float mirror;  // Of perfect mirror facets.
    float fresnel; // The mean over that light of a dielectric's reflectance,
    float schlick; // and of `schlick_weight`.
    float glass;   // Of dielectric facets, reflected and refracted together.

    // What a lobe of that mean reflectance is scaled by, if the light that a bounce loses to other facets
    // bounces again in the same way. After Turquin 2019, "Practical Multiple Scattering Compensation".
    float3 compensation(float3 reflectance) { return 1 / (1 - reflectance * (1 - mirror)); }
}

float4 unpack_albedo(uint2 words)
{
    return float4(words.x & 0xffff, words.x >> 16, words.y & 0xffff, words.y >> 16);
}

// The table is an array of these: a node's four 16-bit fractions, then those of the next along the first axis.
struct BsdfTables
{
    uint4 pair;
}

float4 interpolate(BsdfTables* tables, float3 position)
{
    float3 scaled = saturate(position) * (TABLE_SIZE - 1);
    uint3 cell = min(uint3(scaled), TABLE_SIZE - 2);
    float3 t = scaled - cell;
    float4 sum = 0;
    [unroll]
    for (uint corner = 0; corner < 4; corner++)
    {
        uint2 step = uint2(corner & 1, corner >> 1);
        uint row = (cell.z + step.y) * TABLE_SIZE.y + cell.y + step.x;
        uint4 pair = load_wide(tables + row * TABLE_SIZE.x + cell.x).pair;
        float2 weights = select(step == 0, 1 - t.yz, t.yz);
        sum += weights.x * weights.y * lerp(unpack_albedo(pair.xy), unpack_albedo(pair.zw), t.x);
    }
    return sum / 0xffff;
}

// By a golden-ratio lattice, drawn towards the steep facets that lose most. `glass` is not found when
// `reflects_only`, which makes the rest more exact.
FacetAlbedo integrate_albedo(Ggx ggx, float3 wo, float eta, bool reflects_only, uint samples)
{
    float4 sum = 1e-12;
    float total = 0, seen = ggx.stretched_length(wo), view = ggx.view_cosine(wo);
    [loop]
    for (uint i = 0; i < samples; i++)
    {
        float weight = (i + 0.5) / samples;
        float3 facet = ggx.sample(wo, float2(1 - sqr(weight), i * 2654435769u * exp2(-32.0)), reflects_only);
        float cosine = saturate(dot(wo, facet));
        float fresnel = fresnel_dielectric(cosine, eta);
        float3 back = reflected(wo, facet);
        float mirror = dot(back, ggx.normal) > 0 ? ggx.unshadowed(wo, back) : 0;
        float through = 0;
        if (!reflects_only)
        {
            float3 onward = refracted(wo, facet, eta);
            through = dot(onward, ggx.normal) < 0 ? ggx.unshadowed(wo, onward) : 0;
        }
        sum += weight * float4(mirror * float3(1, fresnel, schlick_weight(cosine)), lerp(through, mirror, fresnel));
        total += weight;
    }
    float drawn = (ggx.cap_bound(view, reflects_only) * view + seen) / (view + seen);
    return { drawn * sum.x / total, sum.y / sum.x, sum.z / sum.x, sum.w / total };
}

FacetAlbedo facet_albedo(BsdfTables* tables, Ggx ggx, float3 wo, float eta, bool reflects_only = true)
{
    float cosine = ggx.view_cosine(wo);
    if (ggx.is_smooth)
        return { 1, fresnel_dielectric(cosine, eta), schlick_weight(cosine), 1 };
    // A table would need two more axes. Glass needs more points for the step at its critical angle.
    if (ggx.is_anisotropic)
        return integrate_albedo(ggx, wo, eta, reflects_only, reflects_only ? 34 : 144);
    float amplitude = amplitude_from_eta(eta);
    float contrast = sign(amplitude) * sqrt(abs(amplitude));
    float4 node = interpolate(tables, float3(sqrt(cosine), sqrt(ggx.roughness), 0.5 + 0.5 * contrast));
    return { node.x, node.y, node.z, node.w };
}
