// Runs the surface model's whole interface, one query a thread.
import bsdf.openpbr;
import core.dispatch;

struct View
{
    OpenPbr material;
    float3 wo;
}

struct Query
{
    uint view;
    float3 u;
    float3 wi;
}

struct Answer
{
    BsdfSample sample;
    BsdfValue value;
    float3 albedo, emitted, shadow, shadow_through_glass;
    float coverage;
    uint is_delta, transmits;
    Medium medium;
}

[shader("compute")]
[numthreads(64, 1, 1)]
void probe(uint3 id: SV_DispatchThreadID, uniform BsdfTables* tables, uniform View* views, uniform Query* queries,
           uniform Answer* answers, uniform uint count)
{
    uint index = thread_index(id);
    if (index >= count)
        return;
    let query = queries[index];
    let view = views[query.view];
    let bsdf = Bsdf(tables, view.material, view.wo, float3(0, 0, 1));
    Answer answer;
    answer.sample = bsdf.scatter(query.u, query.wi, answer.value);
    answer.albedo = bsdf.albedo;
    answer.coverage = bsdf.coverage;
    answer.is_delta = bsdf.is_delta;
    answer.transmits = bsdf.transmits;
    answer.emitted = emitted(view.material, view.wo.z);
    answer.shadow = shadow_transmittance(view.material, view.wo.z, false);
    answer.shadow_through_glass = shadow_transmittance(view.material, view.wo.z, true);
    answer.medium = interior(view.material, view.material.subsurface_weight > 0);
    answers[index] = answer;
}
