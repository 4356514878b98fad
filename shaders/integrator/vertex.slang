// A path at the end of its last ray. shade, scatter, nested_dielectrics and volumes.slang add what happens to it there.
import accel.traverse;
import bsdf.conventions;
import core.dispatch;
import core.math;
import core.ray;
import film.film;
import geometry.ray_flags;
import integrator.state;
import lights.lights;

// Roulette spares a path whose throughput is above this, and brings survivors back up to it.
static const float WORTHWHILE_THROUGHPUT = 0.3;
// It spares a direct light path until that has crossed this many see-through surfaces.
static const uint SPARED_CROSSINGS = 16;

struct Vertex
{
    LaunchParams* params;
    Path path;
    Ray ray;
    Hit hit;
    float4* graph_outputs;
    // With HAS_RAY_FLAGS.
    PathVisibility visibility = {};
    uint ray_flags = 0; // Of what it has met.

    static Vertex at(LaunchParams* params, uint side, uint index)
    {
        Vertex vertex = { params, load_wide(params.paths[side] + index), load_wide(params.rays[side] + index),
                          params.hits[index], params.graph_outputs_of(index) };
        if (HAS_RAY_FLAGS)
            vertex.visibility = params.visibility.paths[vertex.slot];
        return vertex;
    }

    property uint slot { get { return params.film.schedule.slot_of(path.cell); } }

    void finish(uint side, bool goes_on)
    {
        if (HAS_PASSES && !goes_on)
            params.passes.end_path(path.cell);
        if (HAS_RAY_FLAGS)
            params.visibility.paths[slot] = goes_on ? visibility : visibility.successor;
        if (HAS_RAY_FLAGS && !goes_on && visibility.awaits_replay != 0)
            replay(1 - side);
        else if (goes_on)
            params.queue(1 - side, path, ray);
        else
            InterlockedOr(params.idle_bits[slot / 32], 1u << slot % 32);
    }

    void replay(uint side)
    {
        if (params.is_guided)
            *prospect = {};
        params.queue(side, params.visibility.replays[slot].path, params.visibility.replays[slot].ray);
    }

    property Chain* chain { get { return params.photons.chains + slot; } }

    // Whether photons have come the other way along the path, from its last vertex on.
    property bool is_cast
    {
        get { return HAS_PHOTONS && !path.from_camera && chain.cast_at == path.bounces + path.steps; }
    }

    Arrival how_it_came()
    {
        var arrival = path.from_camera ? Arrival.from_camera() : path.arrival(ray.time);
        arrival.is_cast = is_cast;
        arrival.weighed_within = visibility.weighed_within;
        if (HAS_PASSES)
            arrival.tally = params.passes.tally(path.cell);
        return arrival;
    }

    property float* stored_index { get { return params.indices + slot; } }

    property Prospect* prospect { get { return params.prospects + slot; } }

    float4 draw(uint set) { return params.sampler(path).draw(path.first_set + set); }

    // `bounces` is how often the light has scattered on its way to the camera.
    float limit_after(uint bounces) { return bounces > 1 ? params.clamp : FAR; }

    // Of light that comes to the path from, or by way of, something with those ray flags.
    Sum sum_by_way_of(uint flags)
    {
        return visibility.is_replay || (flags & IS_IN_PLATE) != 0 ? visibility.sum : Sum.Color;
    }

    // `source` has the ray flags of what emits.
    void gather(float3 radiance, float backdrop = 0, uint source = IS_IN_PLATE)
    {
        float3 light = at_most(path.throughput * radiance, limit_after(path.bounces));
        if (!path.from_camera)
            light = divert(params.film, path.cell, sum_by_way_of(source), light);
        // What a replay sees through a catcher has been added before.
        light = visibility.is_replay ? 0 : light;
        params.film.add(path.cell, light, visibility.is_replay ? 0 : backdrop);
        // The denoiser keeps the detail of a dome or a lamp if the albedo has it too.
        if (!path.has(HAS_GUIDES) && any(light > 0))
            params.film.guides.add(path.cell, min(light, 1), float3(0));
        if (HAS_PASSES)
            params.passes.gather(path.cell, radiance, light);
    }

    // `worth` is the light that it can expect, relative to the usual.
    [mutating]
    bool survives(float u, bool at_surface = false, float3 worth = 1)
    {
        float chance = max_of(path.throughput * worth) / WORTHWHILE_THROUGHPUT;
        if (params.is_guided)
            chance *= prospect.worth;
        // What a path lost on its way into glass, it gets back on its way out.
        if (HAS_GLASS && path.has(KNOWS_INDEX))
            chance *= sqr(*stored_index);
        // A first bounce finds direct light, of which a dark surface needs as much as a bright one.
        bool is_spared = path.bounces <= 1 && (at_surface || path.steps == 0) && path.crossings < SPARED_CROSSINGS;
        chance = is_spared && chance > 0 ? 1 : min(chance, 1);
        path.throughput /= max(chance, 1e-30);
        return u < chance;
    }
}
