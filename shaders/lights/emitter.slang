// Meshes that emit. Each has one tree over its triangles, in object space, whatever its instances.
import core.affine;
import core.dispatch;
import core.math;
import geometry.surface;
import lights.conventions;
import lights.tree;
import materials.material;

static const uint NO_LEAF = ~0u;

struct Emitter
{
    Tree tree;              // Without clusters for curves and points, which only rays find.
    uint* triangle_of_leaf; // NO_LEAF for an empty one.
    uint* leaf_of_triangle; // NO_LEAF for one that does not emit.
    float3 radiance;
    float3 glow_scale;
    Influence influence;
    uint object;
    uint probes;  // At how many points the build measures the emission of each triangle.
    float volume; // That it encloses. 0: it is open, or faces in.

    // From outside it hides the backs of its triangles, so its clusters are one-sided.
    property bool is_closed { get { return volume > 0; } }

    float3 emission(Material* materials, Spot spot, float cos_theta)
    {
        return any(glow_scale != 0) ? glow_scale * material_emission(materials, spot, cos_theta) : radiance;
    }

    // Which side of a plane a point lies on survives any affine map, and the rest is only an estimate.
    Receiver in_object_space(Receiver receiver, Object* drawn, uint instance, out float least_share)
    {
        let world_from_object = drawn.transform(instance, receiver.time);
        receiver.position = world_from_object.inverse().point(receiver.position);
        receiver.normal = normalize_or(world_from_object.transposed_direction(receiver.normal), 0);
        let whole = tree.clusters + tree.root;
        // The more of its bounds it fills, the likelier a receiver within them is to be inside, and see the backs.
        float fullness = volume / (whole.radius * sqr(whole.radius));
        bool is_within = distance(receiver.position, whole.centre) < whole.radius;
        least_share = is_within ? clamp(4 * fullness, LEAST_SHARE, 4) : LEAST_SHARE;
        return receiver;
    }

    // The light from a point, with the density that its triangle is sampled with.
    LightSample light_from(Material* materials, SurfacePoint point, float3 direction, float distance)
    {
        float cosine = abs(dot(point.normal, direction));
        float area = 0.5 * length(cross(point.edge1, point.edge2));
        LightSample light = { direction, 0, emission(materials, point.spot, cosine) };
        float clearance = 2 * point.clearance + 16 * ROUNDING * distance;
        light.distance = distance - min(clearance / cosine, distance);
        // A shadow ray that stops that short of a small lamp's far side may not have met its near side. Such a
        // triangle is left to the rays that hit it, of which there are none from outside.
        bool is_hidden = is_closed && point.spot.object.flags == 0 && dot(point.normal, direction) > 0;
        bool may_leak = is_hidden && sqr(clearance) > 1e-6 * area;
        light.pdf = area * cosine > 0 && !may_leak ? sqr(distance) / (area * cosine) : 0;
        light.apply(influence);
        return light;
    }

    LightSample sample(Object* objects, Material* materials, uint instance, Receiver receiver, Chooser chooser,
                       float2 u)
    {
        float least_share;
        let local = in_object_space(receiver, objects + object, instance, least_share);
        float chance = 1;
        uint leaf = tree.choose(local, least_share, chooser, chance);
        if (!(chance > 0))
            return {};
        // Heitz 2019, "A Low-Distortion Map Between Triangle and Square".
        float2 weights = u.y > u.x ? float2(u.x / 2, u.y - u.x / 2) : float2(u.x - u.y / 2, u.y / 2);
        let point = surface_at(Spot(objects, { object, instance, triangle_of_leaf[leaf], weights }), receiver.time, 0);
        float distance = length(point.position - receiver.position);
        var light = light_from(materials, point, (point.position - receiver.position) / distance, distance);
        light.pdf *= chance;
        return light;
    }

    // With which `sample` chooses the triangle.
    float chance_of(Spot spot, Receiver receiver)
    {
        uint leaf = tree.clusters == nullptr ? NO_LEAF : leaf_of_triangle[spot.site.element];
        if (leaf == NO_LEAF)
            return 0;
        float least_share;
        let local = in_object_space(receiver, spot.object, spot.site.instance, least_share);
        return tree.chance_of(leaf, local, least_share);
    }
}
