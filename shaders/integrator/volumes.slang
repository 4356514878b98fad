// Takes paths and shadow rays through the volumes. A scene without any launches neither kernel.
import accel.traverse;
import bsdf.phase;
import cameras.camera;
import core.dispatch;
import core.math;
import core.ray;
import core.sobol;
import film.film;
import geometry.ray_flags;
import integrator.guided;
import integrator.holdouts;
import integrator.media;
import integrator.nested_dielectrics;
import integrator.ray_kinds;
import integrator.scatter;
import integrator.state;
import integrator.vertex;
import lights.lights;
import volumes.tracking;

extension Vertex
{
    // Adds what the volumes emit on the way, and weighs the path for having come as far as it does. One
    // colour channel decides how far that is, and all three are weighed together.
    [mutating]
    Flight cross(Volumes volumes)
    {
        var sampler = params.sampler(path);
        sampler.seed = hash(sampler.seed + path.first_set);
        // In a solid, its own medium has a use for the first of these numbers.
        float u = path.has(IN_MEDIUM) ? sampler.draw(~0u).x : draw(2).z;
        let channels = Channels.choose(path.throughput, u);

        // After the flight itself, it is retraced up to the collision and up to the emission, each only if the
        // channels' weights there are not known.
        Ray stretch = { ray.origin, min(ray.reach, hit.distance), ray.direction, ray.time };
        Flight flight = {};
        VolumeEmission emission = {};
        float3 emission_weight = 1;
        [loop]
        for (uint round = 0; round < 3; round++)
        {
            let flown = fly(volumes, stretch, channels.hero, sampler);
            if (round == 2)
            {
                emission_weight = flown.ratio / channels.density_of(flown.ratio);
                break;
            }
            if (round == 0)
                flight = flown;
            flight.ratio = flown.ratio;
            stretch.reach = min(stretch.reach, flight.distance);
            if (round == 0 && flight.is_overshot)
                continue;
            if (volumes.emits != 0)
                emission = emission_along(volumes, stretch, sampler, path.from_camera);
            if (all(flight.ratio == 1) || all(emission.radiance == 0))
                break;
            stretch.reach = emission.distance;
            round = 1;
        }
        if (any(emission.radiance > 0))
            gather_emission(emission, emission_weight, volumes.parts + emission.part);
        if (flight.distance < FAR)
            flight.ratio *= volumes.parts[flight.part].extinction;
        path.throughput *= flight.ratio / channels.density_of(flight.ratio);
        return flight;
    }

    property bool is_in_medium { get { return path.has(IN_MEDIUM) && hit.found; } }

    // `weight` is for having come as far as the point that was drawn. Where anything depends on that point, it
    // speaks for the whole way.
    void gather_emission(VolumeEmission emission, float3 weight, Part* part)
    {
        if (is_in_medium)
            weight *= exp(-stored_interior.medium.extinction * emission.distance);
        bool is_even = path.from_camera && all(weight == 1);
        float3 radiance = is_even ? emission.radiance : mean_of(emission.radiance) * emission.color * weight;
        if (HAS_RARE_LIGHTS && part.leaves != nullptr)
            radiance = volume_emission_at(params.lights, how_it_came(), part.leaves + part.instance,
                                          ray.at(emission.distance), radiance);
        gather(HAS_RAY_FLAGS && path.from_camera && (part.ray_flags & IS_HOLDOUT) != 0 ? 0 : radiance, 0, 0);
    }

    // At `hit.distance`. True when the path goes on. Like a step inside a solid, it is not one of the bounces.
    [mutating]
    bool collide(Part* part)
    {
        ray_flags = part.ray_flags;
        if (is_held_out)
        {
            gather(0, mean_of(path.throughput));
            return false;
        }
        Ray flown = { ray.origin, hit.distance, ray.direction, ray.time };
        if (!path.has(HAS_GUIDES))
            params.film.guides.add(path.cell, path.throughput * part.albedo, float3(0));
        path.flags |= HAS_GUIDES;
        if (path.from_camera)
            params.film.first_hit.add(path.cell, path.throughput * part.albedo, float3(0));
        else
            gather(light_along(params.lights, how_it_came(), flown));
        if (HAS_PASSES && path.from_camera)
            params.passes.mattes.cover(path.cell, part.prim_id, part.instance, ~0u, mean_of(path.throughput));
        path.throughput *= part.albedo;
        if (path.bounces >= params.max_bounces || path.steps == MOST_STEPS || !any(path.throughput > 0))
            return false;

        Receiver receiver = { ray.at(hit.distance), float3(0), part.link_set, ray.time };
        let light = sample_light(params.lights, params.objects, params.materials, receiver, draw(0).xyz);
        let phase = HenyeyGreenstein(-ray.direction, part.anisotropy);
        float4 u = draw(1);
        BsdfValue lit;
        let next = sample_and_evaluate(phase, receiver, u.xyz, light.direction, lit);
        if (HAS_RAY_FLAGS && light.pdf > 0)
            begin_shadow(light, lit, false);
        if (light.pdf > 0)
            queue_shadow(receiver.position, receiver, light, lit, true);

        path.throughput *= next.weight;
        path.events += STEP;
        path.cone.width += hit.distance * path.cone.spread;
        leave(receiver, 0, next);
        path.set(SEES_THROUGH_GLASS, true);
        if (HAS_PHOTONS)
            *chain = { 0, 0 };
        ray = { receiver.position, FAR, next.direction, ray.time };
        return survives(u.w);
    }

    // False when the probe gets past the volumes.
    bool probe_volumes(Volumes volumes)
    {
        let flight = half_way(volumes, { ray.origin, min(ray.reach, hit.distance), ray.direction, ray.time });
        if (flight.distance == FAR)
            return false;
        let part = volumes.parts + flight.part;
        float depth = params.camera.depth_of(ray.at(flight.distance), ray.time);
        *params.film.probe(path.cell) = { depth, part.prim_id, int(part.instance), -1 };
        return true;
    }
}

// A path that collides before its hit is shaded here, and `shade` passes over it.
[shader("compute")]
[numthreads(WAVE_GROUP, 1, 1)]
void cross_volumes(uint3 id: SV_DispatchThreadID, uniform LaunchParams* params, uniform uint side,
                   uniform Volumes* volumes)
{
    uint index = thread_index(id);
    if (index >= params.queues.path_counts[side])
        return;
    var vertex = Vertex.at(params, side, index);
    // A subsurface keeps the volumes out.
    if (vertex.path.has(IN_SUBSURFACE | THICKNESS_PROBE | LEAVES_SKIN) || vertex.visibility.is_replay)
        return;
    var seen = *volumes;
    seen.hidden_by = vertex.visibility.hiding_flag(vertex.path);
    bool goes_on = false;
    if (vertex.path.has(IS_PROBE))
    {
        if (!vertex.probe_volumes(seen))
            return;
    }
    else
    {
        let flight = vertex.cross(seen);
        if (flight.distance == FAR)
        {
            if (any(flight.ratio != 1))
                params.paths[side][index].throughput = vertex.path.throughput;
            return;
        }
        vertex.hit.distance = flight.distance;
        params.rays[side][index].reach = flight.distance; // For observers/deep.slang.
        // In glass that has a medium of its own, the nearer collision wins.
        if (vertex.is_in_medium && vertex.scatter_in_medium())
            goes_on = any(vertex.path.throughput > 0);
        else
            goes_on = vertex.collide(volumes.parts + flight.part);
    }
    params.hits[index].distance = COLLIDED;
    vertex.finish(side, goes_on);
}

// What the volumes let through. `kind` is the light's shadow.
float3 transmittance(LaunchParams* params, Volumes* volumes, ShadowRay shadow, uint kind)
{
    Sampler sampler = { shadow.seed, 0, 0 };
    if (kind != 0)
        shadow.ray.reach = min(shadow.ray.reach, params.lights.shadows[kind].reach(sampler.draw(~0u).x));
    float3 through = 1;
    Crossed crossed = { *volumes };
    crossed.volumes.hidden_by = HIDDEN_FROM_SHADOW;
    [loop]
    while (any(through > 0) && crossed.next(shadow.ray))
    {
        var part = load_wide(crossed.part);
        var rng = Rng(sampler, crossed.number);
        if (any(part.extinction > 0) && casts_shadow(params.lights, kind, part.link_set))
            track(part, shadow.ray, 0, rng, true, through);
    }
    return through;
}

// It is launched for every busy slot, and none has more than one shadow ray.
[shader("compute")]
[numthreads(WAVE_GROUP, 1, 1)]
void dim_shadows(uint3 id: SV_DispatchThreadID, uniform LaunchParams* params, uniform Volumes* volumes)
{
    uint index = thread_index(id);
    if (index >= params.queues.shadow_rays)
        return;
    let shadow = load_wide(params.shadow_rays + index);
    if (HAS_RAY_FLAGS && params.visibility.shadows[params.film.schedule.slot_of(shadow.cell)].sum == Sum.Unshadowed)
        return;
    uint kind = params.has_non_opaque != 0 ? params.shadow_kinds[index].shadow : 0;
    float3 through = transmittance(params, volumes, shadow, kind);
    if (any(through != 1))
        params.shadow_rays[index].radiance = shadow.radiance * lerp(shadowed(params.lights, kind, 0), 1, through);
}

// Volumes only take light from photons. What they scatter is left to camera paths.
[shader("compute")]
[numthreads(WAVE_GROUP, 1, 1)]
void dim_photons(uint3 id: SV_DispatchThreadID, uniform LaunchParams* params, uniform uint side,
                 uniform Volumes* volumes)
{
    uint index = thread_index(id);
    if (index >= params.queues.path_counts[side] || !params.hits[index].found)
        return;
    let path = params.paths[side] + index;
    ShadowRay stretch = { load_wide(params.rays[side] + index), float3(0), path.cell };
    stretch.ray.reach = params.hits[index].distance;
    path.throughput *= transmittance(params, volumes, stretch, 0);
}
