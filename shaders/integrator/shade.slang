// Adds the light that a path's last ray found, and decides where the path goes next.
import accel.traverse;
import bsdf.openpbr;
import cameras.camera;
import core.dispatch;
import core.math;
import core.ray;
import film.film;
import geometry.surface;
import integrator.holdouts;
import integrator.nested_dielectrics;
import integrator.scatter;
import integrator.skin;
import integrator.state;
import integrator.vertex;
import lights.lights;
import materials.material;

// In the number of a deferred item.
static const uint OWES_EMISSION = 1u << 31;

extension Vertex
{
    // True when the path goes on, along `ray`. If it lacks a tile, it only gathers, and a retry does not do that again.
    // The surface's emission may itself be what it lacks, and then `owes_emission` stays true.
    [mutating]
    bool shade(inout bool owes_emission)
    {
        if (HAS_SKIN && path.has(THICKNESS_PROBE | LEAVES_SKIN) && steer_under_skin(params, hit, path, ray))
            return any(path.throughput > 0);
        // Under an open mesh, glass has no depth.
        if (HAS_GLASS && path.has(IN_MEDIUM) && !path.has(IN_SUBSURFACE) && hit.found && scatter_in_medium())
            return any(path.throughput > 0);
        if (path.has(IS_PROBE))
        {
            *params.film.probe(path.cell) = probe();
            return false;
        }
        let arrival = how_it_came();
        if (!path.has(IN_SUBSURFACE) && !is_retry(params.paging))
            gather_along(arrival);
        if (!hit.found)
            return false;
        let point = surface_at(Spot(params.objects, hit.site), ray.time, ray.at(hit.distance));
        if (HAS_RAY_FLAGS)
            take_ray_flags(point.spot);
        if (!path.has(IN_SUBSURFACE) && owes_emission && !is_matte)
            gather(emission_at(params.lights, params.objects, params.materials, arrival, point, ray.direction,
                               graph_outputs, path.cone.width + hit.distance * path.cone.spread),
                   0, ray_flags);
        owes_emission = lacks_tiles();
        return scatter_at(point);
    }

    Probe probe()
    {
        if (!hit.found)
            return { FAR, -1, -1, -1 };
        let spot = Spot(params.objects, hit.site);
        return { params.camera.depth_of(ray.at(hit.distance), ray.time), spot.object.prim_id,
                 int(hit.site.instance), int(spot.shape.face(hit.site.element)) };
    }

    // From lights that are not surfaces. Of those, a camera sees only domes.
    void gather_along(Arrival arrival)
    {
        if (!path.from_camera)
            gather(light_along(params.lights, arrival, { ray.origin, hit.distance, ray.direction, ray.time }));
        else if (!hit.found)
            gather_backdrop(arrival);
    }

    void gather_backdrop(Arrival arrival)
    {
        if (params.show_domes != 0)
            gather(background(params.lights, ray, path.cone.spread, arrival.tally));
        else
            gather(0, mean_of(path.throughput));
    }
}

[shader("compute")]
[numthreads(SHADE_GROUP, 1, 1)]
void shade(uint3 id: SV_DispatchThreadID, uniform LaunchParams* params, uniform uint side)
{
    uint index = thread_index(id);
    if (!take_item(params.paging, index, params.queues.sorted_count))
        return;
    bool owes_emission = !is_retry(params.paging) || (index & OWES_EMISSION) != 0;
    index &= ~OWES_EMISSION;
    var vertex = Vertex.at(params, side, params.order[index]);
    watch_tiles(params.paging);
    bool goes_on = vertex.shade(owes_emission);
    if (lacks_tiles())
        return defer_item(params.paging, owes_emission ? index | OWES_EMISSION : index);
    vertex.finish(side, goes_on);
}
