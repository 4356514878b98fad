// Nested dielectrics: takes a path into, through and out of solid glass or a subsurface medium.
import accel.traverse;
import bsdf.dispersion;
import bsdf.mixture;
import bsdf.openpbr;
import core.dispatch;
import core.math;
import core.ray;
import core.sobol;
import film.film;
import geometry.surface;
import integrator.media;
import integrator.state;
import integrator.vertex;
import materials.material;

// Whether any glass disperses light, or there are two kinds of it, of which one could be inside the other.
extern static const bool HAS_RARE_GLASS = true;

// The kinds of glass that a path is in, the last entered first. Each is a `glass_at`, and 0 is air.
typedef uint4 MediumStack;

// Twice 1 more than the material's row, plus 1 for a closed surface.
uint glass_at(Spot spot)
{
    return 2 * (spot.material() + 1) + ((spot.object.flags & IS_CLOSED) != 0 ? 1 : 0);
}

bool is_closed(uint glass)
{
    return glass % 2 == 1;
}

// The indices of refraction before and beyond a surface, as far as closed surfaces set them. An open surface has no
// inside, so a window of one face leaves them alike.
struct Indices
{
    float here = 1;
    float beyond = 1;
    bool is_boundary = false;

    // Radiance over the squared index is what a refraction conserves.
    property float radiance_scale { get { return sqr(here / beyond); } }
}

MediumStack without(MediumStack stack, uint glass)
{
    bool4 is_it = stack == glass;
    return MediumStack(is_it.x ? stack.yzw : is_it.y ? stack.xzw : is_it.z ? stack.xyw : stack.xyz,
                       any(is_it) ? 0 : stack.w);
}

extension Vertex
{
    property Interior* stored_interior { get { return params.interiors + slot; } }

    property MediumStack* stored_stack { get { return params.medium_stacks + slot; } }

    property MediumStack medium_stack { get { return path.has(IN_DIELECTRIC) ? load_wide(stored_stack) : 0; } }

    // A path has one place in the spectrum, from the set whose first number is its time.
    property float hue { get { return params.sampler(path).draw(1).y; } }

    OpenPbr constants_of(uint glass) { return load_member(&params.materials[glass / 2 - 1].constants); }

    // Of the medium that the path is in, at its ray's origin.
    Walk walk_in(Medium inside, bool is_subsurface)
    {
        float3 up = is_subsurface ? unpack_direction(path.from_normal) : 0;
        return Walk.under(inside, up, dot(path.from_position - ray.origin, up));
    }

    // False when the path reaches the surface instead. It `walks` under a surface, or else is in glass.
    [mutating]
    [ForceInline]
    bool scatter_in_medium(bool walks = false)
    {
        var inside = load_wide(stored_interior);
        // A walk's steps are not events and have numbers of their own. So where a pixel's walks come out, they all
        // draw from the same sets, and stay stratified however long they were.
        float4 u = params.sampler(path).draw(path.first_set + 2 + (walks ? (inside.steps + 1) * SETS_OF_A_PATH : 0));
        if (!walks)
            inside.channels = Channels.choose(path.throughput, u.z);
        else if (inside.steps == 0)
        {
            float v = draw(0).w; // The light sample at the exit leaves it unused.
            inside.channels = Channels.choose(path.throughput, v);
        }
        var walk = walk_in(inside.medium, walks);
        bool is_drawn = walks && inside.steps > 0;
        float distance = is_drawn ? ray.reach : walk.step_length(inside.channels, ray.direction, u.z);
        bool scatters = is_drawn ? !hit.found : distance < hit.distance;
        path.throughput *= walk.step_weight(inside.channels, ray.direction, min(distance, hit.distance), scatters);
        if (!scatters)
            return false;
        ray = { ray.at(distance), FAR, ray.direction, ray.time };
        walk = walk_in(inside.medium, walks);
        ray.direction = walk.turn(inside.channels, ray.direction, u.xy, path.throughput);
        path.pdf = 0;
        path.set(SEES_THROUGH_GLASS, false);
        float3 worth = walks ? walk.worth_after(inside.steps) : 1;
        if (!survives(u.w, false, worth) || (walks ? inside.steps : path.steps) == MOST_STEPS)
            path.throughput = 0;
        else if (walks)
        {
            // Most steps under a surface are short, and a short ray is the quicker to trace.
            float v = is_drawn ? u.z : fraction_of(hash(asuint(u.z)));
            ray.reach = walk.step_length(inside.channels, ray.direction, v);
            inside.steps++;
            store_wide(stored_interior, inside);
        }
        else
        {
            path.events += STEP;
            if (HAS_PASSES)
                params.passes.note_vertex(path.cell, Scattering.in_volume());
        }
        return true;
    }

    // The index of solid glass at the path's wavelength, over that of the glass around it. Where two dielectrics
    // overlap, the one entered last fills the overlap, so the other's surface in there bends nothing.
    float relative_ior(OpenPbr m, uint glass, bool from_inside)
    {
        let stack = medium_stack;
        if (from_inside && any(stack.yzw == glass))
            return 1;
        float ior = dispersion(m) > 0 ? dispersed_ior(m, hue) : m.specular_ior;
        uint around = without(stack, glass).x;
        return around == 0 ? ior : ior / Mixture(constants_of(around)).glass_eta;
    }

    // Each crossing starts from the index that the last one left, so overlaps cannot gain or lose light.
    Indices indices_at(OpenPbr m, uint glass, bool from_inside)
    {
        if (!HAS_GLASS || !is_closed(glass) || !is_solid_glass(m))
            return {};
        float own = Mixture(m).glass_eta;
        float here = path.has(KNOWS_INDEX) ? *stored_index : from_inside ? own : 1;
        Indices indices = { here, from_inside ? 1 : own, true };
        if (HAS_RARE_GLASS && from_inside)
        {
            let others = without(medium_stack, glass);
            uint around = is_closed(others.x) ? others.x : is_closed(others.y) ? others.y : others.z;
            if (is_closed(around))
                indices.beyond = Mixture(constants_of(around)).glass_eta;
        }
        return indices;
    }

    [mutating]
    void cross_boundary(Indices indices)
    {
        path.throughput *= indices.radiance_scale;
        *stored_index = indices.beyond;
        path.set(KNOWS_INDEX, true);
    }

    [mutating]
    void cross_into(Medium inside, bool subsurface)
    {
        bool enters = any(inside.extinction > 0);
        if (enters)
            store_wide(stored_interior, Interior(inside, 0, {}));
        path.set(IN_MEDIUM, enters);
        path.set(IN_SUBSURFACE, enters && subsurface);
    }

    // Takes the place of `cross_into` for solid glass, with HAS_RARE_GLASS.
    [mutating]
    void cross_glass(OpenPbr m, uint glass, bool from_inside)
    {
        if (dispersion(m) > 0 && !path.has(IS_DISPERSED))
        {
            path.throughput *= color_of_hue(hue);
            path.set(IS_DISPERSED, true);
        }
        let others = without(medium_stack, glass);
        store_wide(stored_stack, from_inside ? others : MediumStack(glass, others.xyz));
        path.set(IN_DIELECTRIC, true);
        if (from_inside && others.x == 0)
            path.set(IN_MEDIUM, false);
        else
            cross_into(glass_medium(from_inside ? constants_of(others.x) : m), false);
    }
}
