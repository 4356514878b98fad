// Integrates the GGX lobes for the albedo table.
import bsdf.albedo_table;
import bsdf.conventions;
import bsdf.fresnel;
import bsdf.ggx;
import core.dispatch;
import core.math;

[shader("compute")]
[numthreads(64, 1, 1)]
void tabulate(uint3 id: SV_DispatchThreadID, uniform uint3* nodes, uniform FacetAlbedo* albedos,
              uniform uint count, uniform uint samples)
{
    uint index = thread_index(id);
    if (index >= count)
        return;
    float3 position = float3(nodes[index]) / (TABLE_SIZE - 1);
    float cosine = max(sqr(position.x), LEAST_COSINE);
    float contrast = clamp(2 * position.z - 1, -0.99, 0.99);
    let ggx = Ggx.around(float3(0, 0, 1), max(sqr(position.y), LEAST_ROUGHNESS));
    float3 wo = float3(safe_sqrt(1 - sqr(cosine)), 0, cosine);
    albedos[index] = integrate_albedo(ggx, wo, eta_from_amplitude(contrast * abs(contrast)), false, samples);
}
