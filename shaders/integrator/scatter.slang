// Next-event estimation where a path meets a surface or a particle, and the choice of its next ray.
import accel.traverse;
import bsdf.hair;
import bsdf.mixture;
import bsdf.openpbr;
import caustics.gather;
import core.dispatch;
import core.math;
import core.ray;
import core.sobol;
import film.film;
import geometry.surface;
import integrator.guided;
import integrator.holdouts;
import integrator.nested_dielectrics;
import integrator.ray_kinds;
import integrator.resampling;
import integrator.skin;
import integrator.state;
import integrator.vertex;
import lights.lights;
import materials.material;

// How fast a ray's cone grows after a diffuse bounce. It only picks texture levels.
static const float DIFFUSE_SPREAD = 0.03;
// In a stack of layers that each cover less than this, only some do next-event estimation. With a shadow
// ray through the rest, the cost would grow with the square of their number.
static const float FAINT_COVERAGE = 0.05;
// For roulette. Light hair keeps a path bright for many bounces, but few of them are out of the other strands' shadow.
static const float WORTH_IN_HAIR = 0.5;
// Total reflection can hold a path in glass for ever. This many are allowed, or `max_bounces` if that is more.
static const uint MOST_INNER_REFLECTIONS = 64;

// What scattering needs to know of a surface, besides its BSDF.
struct Boundary
{
    Indices indices;
    bool from_inside;
    bool is_clear;    // Shadow rays pass it, although it bends light.
    bool is_polished; // See caustics/photons.slang.
    float retreat;    // How far back along the path a ray starts, if the surface overhangs its direction.
}

struct Departure
{
    BsdfSample next;
    float3 origin;
    float u; // For roulette.
}

extension Vertex
{
    property bool may_bounce { get { return path.bounces < params.max_bounces && !is_held_out; } }

    // False when the path ends here.
    [mutating]
    bool scatter_at(SurfacePoint point)
    {
        if (!may_bounce && !path.from_camera && (point.spot.object.flags & PASSES_LIGHT) == 0)
            return false;
        float3 wo, outside;
        Boundary boundary;
        let m = meet_surface(point, wo, outside, boundary);
        if (lacks_tiles())
            return false;
        Departure departure;
        bool goes_on;
        if (HAS_HAIR && m.hair_weight > 0)
            goes_on = scatter_by(HairBsdf(m, wo), point, wo, boundary, departure);
        else
            goes_on = scatter_by(OpenPbrBsdf(params.tables, m, wo, outside, boundary.retreat > 0), point, wo, boundary,
                                 departure);
        if (!goes_on)
            return false;
        return set_off(point, m, boundary.from_inside, departure.next, departure.origin, departure.u);
    }

    // What its BSDF is built from.
    [mutating]
    OpenPbr meet_surface(inout SurfacePoint point, out float3 wo, out float3 outside, out Boundary boundary)
    {
        path.cone.width += hit.distance * path.cone.spread;
        if (HAS_GLASS && (point.spot.object.flags & FACES_IN) != 0)
        {
            point.normal = -point.normal;
            point.shading_normal = -point.shading_normal;
        }
        point.shape_hair();
        bool from_inside = dot(ray.direction, point.normal) > 0;
        wo = -ray.direction;
        outside = point.normal;
        float retreat = path.has(IN_SUBSURFACE) ? 0 : point.retreat(wo, hit.distance);
        var m = meet_material(point, from_inside, wo, outside);
        let indices = indices_at(m, glass_at(point.spot), from_inside);
        if (HAS_RARE_GLASS && is_solid_glass(m))
            m.specular_ior = relative_ior(m, glass_at(point.spot), from_inside);
        bool lets_through = params.lets_through(point.spot.object) || (ray_flags & HIDDEN_FROM_SHADOW) != 0;
        bool is_clear = HAS_GLASS && lets_through && is_clear_glass(m);
        boundary = { indices, from_inside, is_clear, HAS_PHOTONS && is_polished(m), retreat };
        return m;
    }

    // Next-event estimation and the next direction, for any kind of surface. False when the path ends here.
    [mutating]
    bool scatter_by<Bsdf : IBsdf>(Bsdf bsdf, SurfacePoint point, float3 wo, Boundary boundary, out Departure departure)
    {
        if (path.from_camera)
            note_camera_hit(point, bsdf);
        bool is_guide = !path.has(HAS_GUIDES) && !bsdf.is_sharp();
        if (is_guide)
            params.film.guides.add(path.cell, path.throughput * bsdf.albedo, bsdf.coverage * bsdf.normal);

        // Where the last vertex's shadow rays have passed this glass, they speak for the light behind it.
        bool is_spoken_for = boundary.is_clear && path.has(SEES_THROUGH_GLASS);
        bool on_caster = HAS_PHOTONS && !is_spoken_for && is_on_caster(point.spot);
        // Photons sample lights with no normal, and both must find the same density.
        uint packed_normal = bsdf.transmits || on_caster ? 0 : pack_direction(bsdf.normal);
        Receiver receiver = { point.origin_towards(wo), unpack_direction(packed_normal),
                              point.spot.object.link_set_of(hit.site.instance), ray.time };
        float3 retreated = receiver.position + boundary.retreat * wo;
        LightSample light = {};
        // Until a rough bounce, a pixel's samples meet the same place, and go to each light in turn.
        bool is_choice_noisy = path.pdf > 0 && params.lights.are_a_few && !(on_caster && boundary.is_polished);
        uint candidates = bsdf.light_candidates(is_choice_noisy);
        float light_chance = path.crossings == 0 ? 1 : min(bsdf.coverage / FAINT_COVERAGE, 1);
        if (may_bounce && !bsdf.is_delta && !(is_spoken_for && boundary.from_inside))
        {
            if (HAS_PHOTONS && !visibility.is_replay)
                gather_photons(bsdf, point, boundary.is_polished, boundary.indices.radiance_scale);
            float4 v = draw(0);
            if (v.w < light_chance)
                light = resample_light(bsdf, candidates, receiver, float4(v.xyz, v.w / light_chance));
        }
        if (is_spoken_for && bsdf.is_behind(light.direction))
            light.pdf = 0;

        float4 u = draw(1);
        BsdfValue lit;
        var next = sample_and_evaluate(bsdf, receiver, u.xyz, light.pdf > 0 ? light.direction : 0, lit);
        lit.pdf /= candidates; // As in `Path.arrival`.
        bool sees_through_glass = !boundary.is_clear;
        if (light.pdf > 0 && candidates == 1)
            thin_out(light, lit, bsdf.albedo, fraction_of(hash(asuint(u.w) + path.cell)));
        if (light.pdf > 0)
        {
            float3 origin = bsdf.is_overhung(light.direction) ? retreated : point.origin_towards(light.direction);
            float scale = (bsdf.is_behind(light.direction) ? boundary.indices.radiance_scale : 1) / light_chance;
            if (on_caster)
                scale *= lerp(1 - light.photon_share, 1, broad_share(lit, boundary.is_polished));
            lit.diffuse *= scale;
            lit.specular *= scale;
            if (HAS_RAY_FLAGS)
                begin_shadow(light, lit, bsdf.is_behind(light.direction));
            queue_shadow(origin, receiver, light, lit, sees_through_glass);
        }

        path.throughput *= next.weight;
        if (is_guide && !next.has(SAMPLE_PASSED))
            path.flags |= HAS_GUIDES;
        if (boundary.indices.is_boundary && next.has(SAMPLE_REFRACTED | SAMPLE_PASSED))
            cross_boundary(boundary.indices);
        bool retreats = !next.has(SAMPLE_PASSED) && bsdf.is_overhung(next.direction);
        departure = { next, retreats ? retreated : point.origin_towards(next.direction), u.w };
        bool crosses =
            next.has(SAMPLE_PASSED) || (is_spoken_for && (next.has(SAMPLE_REFRACTED) || boundary.from_inside));
        if (crosses ? !count_crossing(next) : !may_bounce)
            return false;
        if (!crosses)
            bounce(receiver, packed_normal, next, candidates, sees_through_glass);
        if (HAS_PHOTONS && !crosses)
            extend_chain(point.spot, next, boundary.is_polished, on_caster);
        return true;
    }

    // The surface as this path finds it. For a walk that leaves a subsurface, `wo` and `outside` become the normal on
    // the side that it comes out on.
    [mutating]
    OpenPbr meet_material(SurfacePoint point, bool from_inside, inout float3 wo, inout float3 outside)
    {
        var m = evaluate_material(params.materials, point, path.cone.width, graph_outputs);
        if (HAS_RARE_LOBES && path.has(IN_SUBSURFACE) && !lacks_tiles())
        {
            outside = wo = from_inside ? point.normal : -point.normal;
            m = subsurface_exit(from_inside ? m.geometry_normal : -m.geometry_normal);
            path.set(IN_MEDIUM | IN_SUBSURFACE, false);
            if (HAS_PASSES)
                params.passes.note_emerging(path.cell);
        }
        if (HAS_HAIR && m.hair_weight > 0)
            choose_fibre(m, fraction_of(hash(hash(hash(path.cell) + path.sample) + path.event_count)));
        if (HAS_SKIN && m.skin_weight > 0)
            dress_skin(params, point, ray.time, m);
        return m;
    }

    // Sets the next ray, and what it goes through. False when roulette ends the path.
    [mutating]
    bool set_off(SurfacePoint point, OpenPbr m, bool from_inside, BsdfSample next, float3 origin, float u)
    {
        if (HAS_SKIN && m.skin_weight > 0 && next.has(SAMPLE_SUBSURFACE))
        {
            enter_skin(params, point, m, path, ray);
            return true;
        }
        if (HAS_RARE_LOBES && next.has(SAMPLE_SUBSURFACE))
            cross_into(interior(m, true), true);
        else if (HAS_RARE_GLASS && is_solid_glass(m) &&
                 next.has(Mixture(m).is_glass_unbent ? SAMPLE_PASSED : SAMPLE_REFRACTED))
            cross_glass(m, glass_at(point.spot), from_inside);
        else if (HAS_GLASS && next.has(SAMPLE_REFRACTED) && m.geometry_thin_walled <= 0.5)
            cross_into(from_inside ? Medium() : glass_medium(m), false);
        // The far clipping plane still holds for a camera ray that goes straight on.
        float reach = path.from_camera && next.has(SAMPLE_PASSED) ? ray.reach - hit.distance : FAR;
        ray = { origin, reach, next.direction, ray.time };
        return survives(u, true, HAS_HAIR && m.hair_weight > 0 ? WORTH_IN_HAIR : 1);
    }

    void note_camera_hit<Bsdf : IBsdf>(SurfacePoint point, Bsdf bsdf)
    {
        if (HAS_PHOTONS)
            *chain = { 0, 0 };
        if (is_matte)
            return show_backdrop(bsdf.coverage);
        if (visibility.is_replay)
            return;
        float share = mean_of(path.throughput) * bsdf.coverage;
        params.film.first_hit.add(path.cell, path.throughput * bsdf.albedo, share * bsdf.normal);
        if (HAS_PASSES)
            params.passes.mattes.cover(path.cell, point.spot.object.prim_id, point.spot.site.instance,
                                       point.spot.material(), share);
    }

    // Of a surface that shadow rays pass too. False when the path has crossed all that it may.
    [mutating]
    bool count_crossing(BsdfSample next)
    {
        bool is_reflected = HAS_GLASS && !next.has(SAMPLE_PASSED | SAMPLE_REFRACTED);
        if (is_reflected ? path.inner_reflections >= max(params.max_bounces, MOST_INNER_REFLECTIONS)
                         : path.crossings >= params.max_transparency)
            return false;
        path.events += is_reflected ? INNER_REFLECTION : 0;
        path.flags += is_reflected ? 0 : CROSSING;
        path.set(IS_BENT, path.has(IS_BENT) || !next.has(SAMPLE_PASSED));
        return true;
    }

    // Entering and leaving by a subsurface walk is one bounce.
    [mutating]
    void bounce(Receiver receiver, uint packed_normal, BsdfSample next, uint candidates, bool sees_through_glass)
    {
        if (!next.has(SAMPLE_SUBSURFACE))
            path.events += BOUNCE;
        else if (path.steps < MOST_STEPS)
            path.events += STEP;
        leave(receiver, packed_normal, next, candidates);
        path.set(SEES_THROUGH_GLASS, sees_through_glass && next.pdf > 0);
    }

    // Makes this the vertex that the path last scattered at.
    [mutating]
    void leave(Receiver receiver, uint packed_normal, BsdfSample next, uint candidates = 1)
    {
        if (HAS_RAY_FLAGS)
            begin_bounce(next);
        path.from_position = receiver.position;
        path.from_normal = packed_normal;
        path.from_link_set = receiver.link_set;
        path.pdf = next.pdf;
        path.light_candidates = candidates;
        path.set(IS_BENT, false);
        path.diffuse_share = pack_fractions(next.diffuse_share);
        path.cone.spread = max(path.cone.spread, DIFFUSE_SPREAD * sqr(next.roughness));
        if (HAS_PASSES)
            params.passes.note_vertex(path.cell, Scattering.of(next));
    }

    void queue_shadow(float3 origin, Receiver receiver, LightSample light, BsdfValue lit, bool through_glass)
    {
        float3 response = lit.diffuse * light.diffuse + lit.specular * light.specular;
        float3 radiance = path.throughput * response * light.radiance * (light.weight(lit.pdf) / light.pdf);
        if (!any(radiance > 0))
            return;
        ShadowRay shadow;
        shadow.ray = { origin, FAR, light.direction, ray.time };
        if (light.distance < FAR)
        {
            // To the point that was chosen for the receiver, which the origin may be a little way from.
            float3 way = light.distance * light.direction + (receiver.position - origin);
            shadow.ray.reach = length(way);
            shadow.ray.direction = normalize_or(way, light.direction);
        }
        float limit = limit_after(path.bounces + 1);
        bool comes_late = HAS_RARE_LIGHTS && light.emission_site.object != NO_OBJECT;
        shadow.radiance = comes_late ? radiance : at_most(radiance, limit);
        shadow.cell = path.cell;
        uint index = reserve(&params.queues.shadow_count);
        store_wide(params.shadow_rays + index, shadow);
        if (HAS_RARE_LIGHTS && params.emission_samples != nullptr)
            params.emission_samples[index] = { shadow.ray, light.emission_site, limit };
        if (params.has_non_opaque != 0)
            params.shadow_kinds[index] = { light.shadow, uint(through_glass && !light.is_broad),
                                         uint(path.has(IN_MEDIUM)), params.cutaway_of(path) };
        if (HAS_PASSES)
            params.passes.note_shadow(path.cell, light.group,
                                      Scattering.of(lit.lobes, lit.diffuse * light.diffuse, response));
    }
}
