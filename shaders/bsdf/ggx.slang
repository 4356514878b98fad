// The GGX distribution of facet normals, with Smith's height-correlated masking (Heitz 2014).
import bsdf.conventions;
import bsdf.fresnel;
import core.math;

// Below this a surface is smooth: a float direction could not resolve its lobe.
static const float LEAST_ROUGHNESS = 0.02;

struct Ggx
{
    float3 normal = float3(0, 0, 1);
    float3 tangent = float3(0); // 0 when isotropic.
    float2 alpha = float2(0);   // Along the tangent and across it.

    // The mapping is OpenPBR's, which keeps the mean of the squared alphas.
    static Ggx around(float3 normal, float roughness, float3 tangent = float3(0), float anisotropy = 0)
    {
        Ggx ggx = {};
        ggx.normal = normal;
        if (roughness < LEAST_ROUGHNESS)
            return ggx;
        ggx.alpha = sqr(roughness);
        if (HAS_RARE_LOBES && anisotropy > 0)
        {
            float ratio = 1 - saturate(anisotropy);
            ggx.alpha = max(ggx.alpha * float2(1, ratio) * sqrt(2 / (1 + sqr(ratio))), sqr(LEAST_ROUGHNESS));
            float3 across = cross(normal, tangent);
            float size = dot(across, across);
            ggx.tangent = size > 1e-8 && size < FAR ? normalize(cross(across, normal)) : Frame.around(normal).x;
        }
        return ggx;
    }

    property bool is_smooth { get { return alpha.y == 0; } }

    property bool is_anisotropic { get { return HAS_RARE_LOBES && alpha.x != alpha.y; } }

    property float roughness { get { return sqrt(HAS_RARE_LOBES ? sqrt(0.5 * dot(alpha, alpha)) : alpha.y); } }

    float view_cosine(float3 wo) { return clamp(dot(wo, normal), LEAST_COSINE, 1); }

    // The squared components along the tangent, across it, and along the normal.
    float3 squares(float3 v)
    {
        float up = dot(v, normal);
        float3 flat = v - up * normal;
        if (!HAS_RARE_LOBES)
            return float3(0, dot(flat, flat), sqr(up));
        float along = dot(flat, tangent);
        flat -= along * tangent;
        return float3(sqr(along), dot(flat, flat), sqr(up));
    }

    // The cosine times 1 + 2 Lambda.
    float stretched_length(float3 v) { return sqrt(dot(squares(v), float3(alpha * alpha, 1))); }

    // How much of the lower part of `sample`'s spherical cap can reflect above the horizon. Eto and Tokuyoshi
    // 2023, "Bounded VNDF Sampling for Smith-GGX Reflections".
    float cap_bound(float cosine, bool reflects_only)
    {
        float reach = sqr(1 + safe_sqrt(1 - sqr(cosine)));
        return reflects_only ? (1 - sqr(alpha.y)) * reach / (reach + sqr(alpha.y * cosine)) : 1;
    }

    // A facet that `wo` sees. Dupuy and Benyoub 2023, "Sampling Visible GGX Normals with Spherical Caps".
    float3 sample(float3 wo, float2 u, bool reflects_only)
    {
        var frame = Frame.around(normal);
        if (is_anisotropic)
            frame = { tangent, cross(normal, tangent), normal };
        float cosine = view_cosine(wo);
        float3 view = normalize(float3(alpha * frame.to_local(wo).xy, cosine));
        float z = lerp(1, -cap_bound(cosine, reflects_only) * view.z, u.x);
        float angle = 2 * PI * u.y;
        float3 facet = view + float3(safe_sqrt(1 - sqr(z)) * float2(cos(angle), sin(angle)), z);
        return frame.to_world(normalize(float3(alpha * facet.xy, max(facet.z, 1e-7))));
    }

    // The share of the light on a visible facet that can leave along `wi`.
    float unshadowed(float3 wo, float3 wi)
    {
        float view = view_cosine(wo), light = abs(dot(wi, normal)), seen = stretched_length(wo);
        return light * (view + seen) / (view * stretched_length(wi) + light * seen);
    }

    // For perfect mirror facets: the value, and the density with which `sample` reflects into `wi`.
    float2 evaluate(float3 wo, float3 wi, float3 facet, bool reflects_only)
    {
        float spread = dot(squares(facet), float3(1 / (alpha * alpha), 1));
        float density = 1 / (2 * PI * alpha.x * alpha.y * sqr(spread));
        float view = view_cosine(wo), seen = stretched_length(wo);
        return density * float2(unshadowed(wo, wi) / (view + seen), 1 / (cap_bound(view, reflects_only) * view + seen));
    }
}

// The cosine at which a smooth dielectric reflects about as much as a rough one does at `cosine`: a fit to
// the albedo table at eta = 1.5.
float typical_facet_cosine(float cosine, float roughness)
{
    float tilt = roughness * (0.38 + 0.41 * roughness + 0.34 * cosine * (1 - cosine));
    return min(length(float2(cosine, tilt)), 1);
}

float3 mirrored(float3 v, float3 normal)
{
    return v - 2 * dot(v, normal) * normal;
}

float3 reflected(float3 wo, float3 facet)
{
    return -mirrored(wo, facet);
}

float3 refracted(float3 wo, float3 facet, float eta)
{
    float cosine = dot(wo, facet);
    return normalize((cosine * facet - wo) / eta - refracted_cosine(cosine, eta) * facet);
}
