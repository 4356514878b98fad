// Takes the place of `shade` in a viewport while that compiles. It is the same for every scene, so it can be compiled
// before one is read, and it is small: every surface is matte, opaque and untextured. Next-event estimation alone
// finds the lights, and bounces alone find emissive surfaces.
import accel.traverse;
import bsdf.conventions;
import bsdf.parameters;
import core.dispatch;
import core.math;
import core.ray;
import core.warps;
import film.film;
import geometry.surface;
import integrator.scatter;
import integrator.shade;
import integrator.state;
import integrator.vertex;
import lights.lights;
import materials.material;

static const uint DRAFT_BOUNCES = 3;

extension Vertex
{
    // True when the path goes on, along `ray`.
    [mutating]
    bool draft()
    {
        if (path.has(IS_PROBE))
        {
            *params.film.probe(path.cell) = probe();
            return false;
        }
        if (!hit.found)
        {
            if (path.from_camera)
                gather_backdrop(Arrival.from_camera());
            return false;
        }
        let point = surface_at(Spot(params.objects, hit.site), ray.time, ray.at(hit.distance));
        let material = params.materials + point.spot.material();
        let m = &material.constants;
        float3 albedo = saturate(m.base_weight * m.base_color);
        float3 normal = dot(ray.direction, point.normal) > 0 ? -point.shading_normal : point.shading_normal;
        if (path.from_camera)
        {
            params.film.first_hit.add(path.cell, albedo, normal);
            params.film.guides.add(path.cell, albedo, normal);
            path.flags |= HAS_GUIDES;
        }
        if (material.emission.lookup_count == 0)
            gather(m.emission_luminance * m.emission_color);

        Receiver receiver = { point.origin_towards(-ray.direction), normal,
                              point.spot.object.link_set_of(hit.site.instance), ray.time };
        let light = sample_light(params.lights, params.objects, params.materials, receiver, draw(0).xyz);
        // With no density of its own, the BSDF leaves the whole weight to the light.
        BsdfValue lit = { albedo * INV_PI * saturate(dot(normal, light.direction)), float3(0), 0 };
        if (light.pdf > 0)
            queue_shadow(receiver.position, receiver, light, lit, true);

        ray = { receiver.position, FAR, Frame.around(normal).to_world(sample_cosine_hemisphere(draw(1).xy)), ray.time };
        path.throughput *= albedo;
        path.events += BOUNCE;
        return path.bounces < min(params.max_bounces, DRAFT_BOUNCES);
    }
}

[shader("compute")]
[numthreads(SHADE_GROUP, 1, 1)]
void draft(uint3 id: SV_DispatchThreadID, uniform LaunchParams* params, uniform uint side)
{
    uint index = thread_index(id);
    if (index >= params.queues.sorted_count)
        return;
    var vertex = Vertex.at(params, side, params.order[index]);
    bool goes_on = vertex.draft();
    vertex.finish(side, goes_on);
}
