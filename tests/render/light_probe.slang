import core.dispatch;
import core.math;
import geometry.surface;
import lights.lights;
import materials.material;

// Both ways of finding light, for one receiver: a sample from `u`, and a ray along `direction`.
struct Query
{
    Receiver receiver;
    float3 u;
    float3 direction;
    float bsdf_pdf;
    uint hits; // Whether the ray ends on `site`.
    Site site;
    LightSample sample;
    float3 found;
}

[shader("compute")]
[numthreads(64, 1, 1)]
void probe(uint3 id: SV_DispatchThreadID, uniform Query* queries, uniform uint count, uniform Lights* lights,
           uniform Object* objects, uniform Material* materials)
{
    if (thread_index(id) >= count)
        return;
    let query = queries + thread_index(id);
    let receiver = query.receiver;
    let arrival = Arrival(receiver, query.bsdf_pdf, float3(1));
    if (all(query.direction == 0))
        query.sample = sample_light(lights, objects, materials, receiver, query.u);
    else if (query.hits != 0)
    {
        let point = surface_at(Spot(objects, query.site), receiver.time, 0);
        query.found = emission_at(lights, materials, arrival, point, query.direction);
    }
    else
        query.found = light_along(lights, arrival, { receiver.position, FAR, query.direction, receiver.time });
}
