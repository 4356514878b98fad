// Diffuse reflection: Lambert's when smooth, and otherwise that of Portsmouth, Kutz and Hill 2024, "EON: A
// Practical Energy-Preserving Rough Diffuse BRDF".
import bsdf.conventions;
import core.math;

static const float ROUGH_NORM = 0.5 - 2 / (3 * PI);
static const float ROUGH_MEAN = 2.0 / 3 - 28 / (15 * PI);

// What a single bounce loses, up to a factor that depends on roughness alone. The fit is the paper's.
float rough_loss(float cosine)
{
    float x = 1 - cosine;
    return max(ROUGH_NORM - x * (0.0571085289 + x * (0.491881867 + x * (-0.332181442 + x * 0.0714429953))), 0);
}

struct Diffuse
{
    float3 normal = float3(0, 0, 1);
    float roughness = 0;
    float3 single = float3(0);   // Scales the first bounce,
    float3 multiple = float3(0); // and is the albedo of all the later ones.
    float3 albedo = float3(0);

    [mutating]
    void add(float3 weight, float3 color, float3 wo)
    {
        if (!HAS_RARE_LOBES || roughness == 0)
        {
            single += weight * color;
            albedo += weight * color;
            return;
        }
        float scale = 1 / (1 + ROUGH_NORM * roughness);
        float lost = scale * roughness * rough_loss(abs(dot(wo, normal)));
        float mean_kept = scale * (1 + ROUGH_MEAN * roughness);
        float3 later = weight * lost * color * color * mean_kept / (1 - color * (1 - mean_kept));
        single += weight * color * scale;
        multiple += later;
        albedo += weight * color * (1 - lost) + later;
    }

    [mutating]
    void dim(float3 factor)
    {
        single *= factor;
        multiple *= factor;
        albedo *= factor;
    }

    // The value over the density of cosine sampling.
    float3 weight(float3 wo, float3 wi)
    {
        if (!HAS_RARE_LOBES || roughness == 0)
            return single;
        float view = dot(wo, normal), light = saturate(dot(wi, normal));
        float backward = dot(wo, wi) - view * light;
        backward /= backward > 0 ? max(max(abs(view), light), LEAST_COSINE) : 1;
        return single * max(1 + roughness * backward, 0) + multiple * rough_loss(light) / (ROUGH_NORM - ROUGH_MEAN);
    }
}
