// Integrates the GGX lobes for the albedo table.
import bsdf.albedo_table;
import bsdf.conventions;
import bsdf.fresnel;
import bsdf.ggx;
import core.dispatch;
import core.math;

// The fields of `FacetAlbedo`, from a Hammersley set.
float4 integrate(Ggx ggx, float3 wo, float eta, uint samples)
{
    float4 sum = 0;
    [loop]
    for (uint i = 0; i < samples; i++)
    {
        float2 u = float2(i + 0.5, reversebits(i) * exp2(-32.0) * samples + 0.5) / samples;
        float3 facet = ggx.sample(wo, u, false);
        float cosine = saturate(dot(wo, facet));
        float fresnel = fresnel_dielectric(cosine, eta);
        float3 back = reflected(wo, facet), on = refracted(wo, facet, eta);
        float mirror = back.z > 0 ? ggx.unshadowed(wo, back) : 0;
        float through = on.z < 0 ? ggx.unshadowed(wo, on) : 0;
        sum += float4(mirror * float3(1, fresnel, schlick_weight(cosine)), lerp(through, mirror, fresnel));
    }
    return sum / float4(samples, sum.x, sum.x, samples);
}

[shader("compute")]
[numthreads(64, 1, 1)]
void tabulate(uint3 id: SV_DispatchThreadID, uniform uint3* nodes, uniform float4* albedos, uniform uint count,
              uniform uint samples)
{
    uint index = thread_index(id);
    if (index >= count)
        return;
    float3 position = float3(nodes[index]) / (TABLE_SIZE - 1);
    float cosine = max(sqr(position.x), LEAST_COSINE);
    float contrast = clamp(2 * position.z - 1, -0.99, 0.99);
    let ggx = Ggx.around(float3(0, 0, 1), max(position.y, LEAST_ROUGHNESS));
    float3 wo = float3(safe_sqrt(1 - sqr(cosine)), 0, cosine);
    albedos[index] = integrate(ggx, wo, eta_from_amplitude(contrast * abs(contrast)), samples);
}
