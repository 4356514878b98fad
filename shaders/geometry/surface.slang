// The local shape of a surface in world space, and how rays leave it without meeting it again.
import core.affine;
import core.math;
import core.ray;
__exported import geometry.object;

// Off, there is no fibre model.
extern static const bool HAS_HAIR = false;

static const float ROUNDING = 5.9604645e-8; // Half a float's ulp at 1.
// In radii. Where a strand's segments meet, each has a little surface inside the other. Rays into hair start under it.
static const float SEAM_DEPTH = 0.02;

struct SurfacePoint
{
    Spot spot;
    float3 position;
    float3 normal;         // Geometric, of unit length, on the outside.
    float3 shading_normal; // On the side of `normal`.
    // From the first corner to the other two. For a segment, its axis and a vector across it.
    float3 edge1, edge2;
    float clearance;       // How far off the surface rounding can put `position` or a ray's hit.
    float time;

    // The start of a ray that leaves in `direction`.
    float3 origin_towards(float3 direction)
    {
        return position + (dot(direction, normal) < 0 ? -clearance : clearance) * normal;
    }

    // A flat triangle stands for a curved surface, which light reaches from a little behind the triangle's plane.
    // Rays in such directions clear the mesh if they start above its corners, as the shading normal measures height.
    // This is how far back along the ray that came from `wo` that is; no wall can stand on that stretch. It is 0
    // for a triangle that is large for its `distance`, as things that stand on it would lose their shadows.
    float retreat(float3 wo, float distance)
    {
        float3 up = dot(wo, normal) < 0 ? -shading_normal : shading_normal;
        float2 heights = float2(dot(edge1, up), dot(edge2, up));
        float height = max(max(heights.x, heights.y), 0) - dot(heights, spot.site.weights);
        float back = height / max(dot(wo, up), 0.2);
        bool is_curved = !spot.shape.is_round && !spot.shape.is_sdf && dot(shading_normal, normal) < 0.9999;
        return is_curved && back < 0.25 * distance ? back : 0;
    }

    property bool is_hair { get { return HAS_HAIR && (spot.object.flags & IS_HAIR) != 0; } }

    // A tube, or a ribbon that is shaded as one.
    property bool is_strand { get { return spot.shape.is_round || (is_hair && spot.shape.is_ribbons != 0); } }

    // Towards the tip.
    property float3 strand_axis
    {
        get { return spot.shape.is_round ? edge1 : spot.site.element % 2 == 0 ? edge2 - edge1 : edge2; }
    }

    // Gives a ribbon the shading normals of the tube that it stands for.
    [mutating]
    void round_ribbon()
    {
        bool is_first = spot.site.element % 2 == 0;
        float offset = 2 * (spot.site.weights.x + (is_first ? spot.site.weights.y : 0)) - 1;
        float3 across = normalize_or(cross(strand_axis, shading_normal), 0);
        across *= dot(across, is_first ? edge1 : edge1 - edge2) < 0 ? -1 : 1;
        shading_normal = normalize_or(offset * across + safe_sqrt(1 - sqr(offset)) * shading_normal, normal);
    }

    // Turns a segment's axis so that it changes smoothly along its strand, and the shading normal with it.
    [mutating]
    void smooth_strand(float time)
    {
        let shape = spot.shape;
        let segments = (uint2*)shape.elements;
        uint element = spot.site.element;
        uint2 ends = segments[element];
        if (ends.x == ends.y)
            return;
        uint2 before = segments[max(element, 1) - 1], after = segments[min(element + 1, shape.element_count - 1)];
        float3 first = shape.point_at(ends.x, time), second = shape.point_at(ends.y, time);
        float3 own = normalize_or(second - first, 0);
        float3 into = normalize_or(first - shape.point_at(before.y == ends.x ? before.x : ends.x, time), own);
        float3 onward = normalize_or(shape.point_at(after.x == ends.y ? after.y : ends.y, time) - second, own);
        float3 axis = own + lerp(into, onward, spot.site.weights.x);
        axis = normalize_or(spot.object.transform(spot.site.instance, time).direction(axis), 0);
        edge1 = length(edge1) * axis;
        shading_normal = normalize_or(normal - dot(normal, axis) * axis, normal);
        clearance += SEAM_DEPTH * length(edge2);
    }

    // Graphs and shading both call it, as directions pass from the one to the other in tangent space.
    [mutating]
    void shape_hair()
    {
        if (is_hair && spot.shape.is_round)
            smooth_strand(time);
        else if (is_hair && is_strand)
            round_ribbon();
    }
}

// Each transform to and from object space rounds in proportion to the size of its terms. `error` is
// what the point and the intersection test add in object space, and `normal` is the world normal as
// object space's planes measure it. After van Antwerpen 2023, "Solving Self-Intersection Artifacts".
float clearance_of(Affine world_from_object, Affine object_from_world, float3 local, float3 world, float3 error,
                   float3 normal)
{
    float3 world_error = 3 * ROUNDING * (world_from_object.absolute().point(abs(local)) + abs(world));
    float3 local_error = error + 3 * ROUNDING * object_from_world.absolute().point(abs(world));
    return dot(world_error, abs(normal)) + dot(local_error, abs(world_from_object.transposed_direction(normal)));
}

// Of the sphere at `place` on a segment, only a ring is on the surface, or at an end a cap. This turns a
// normal that rounding has moved off it back there, as its point would lie inside the segment.
float3 onto_hull(float3 normal, float3 axis, float radius_change, float place)
{
    float span = length(axis);
    if (span <= abs(radius_change))
        return normal;
    axis /= span;
    float cosine = -radius_change / span;
    float along = dot(normal, axis);
    if (along < cosine ? place == 0 : place == 1)
        return normal;
    let frame = Frame.around(axis);
    float3 outward = normalize_or(float3(frame.to_local(normal).xy, 0), float3(1, 0, 0));
    return frame.to_world(float3(outward.xy * safe_sqrt(1 - sqr(cosine)), cosine));
}

// `near` is a world-space estimate of the point, which triangles do not need.
SurfacePoint surface_at(Spot spot, float time, float3 near)
{
    let shape = spot.shape;
    let world_from_object = spot.object.transform(spot.site.instance, time);
    let object_from_world = world_from_object.inverse();
    uint3 corners = shape.corners(spot.site.element);
    float3 first = shape.point_at(corners.x, time);
    float3 edge1 = shape.point_at(corners.y, time) - first;
    float3 edge2 = shape.point_at(corners.z, time) - first;
    float3 local = first + (spot.site.weights.x * edge1 + spot.site.weights.y * edge2);
    float3 normal;
    float3 extent;
    if (shape.is_sdf)
    {
        local = object_from_world.point(near);
        normal = shape.sdf(spot.site.element).settle(local);
        sdf_tangents(local, normal, edge1, edge2);
        // The SDF sums many rounded terms, and a stretched primitive's slope is slight.
        extent = 64;
    }
    else if (shape.is_round)
    {
        float2 radii = float2(shape.radii[corners.x], shape.radii[corners.y]);
        float radius = lerp(radii.x, radii.y, spot.site.weights.x);
        normal = normalize_or(object_from_world.point(near) - local, float3(0, 0, 1));
        normal = onto_hull(normal, edge1, radii.y - radii.x, spot.site.weights.x);
        local += radius * normal;
        let across = Frame.around(normal);
        edge1 = corners.x == corners.y ? radius * across.x : edge1;
        edge2 = radius * normalize_or(cross(normal, edge1), across.y);
        // Solving a quadratic loses more digits than a triangle's edge functions do.
        extent = 16 * (max_of(abs(edge1)) + 4 * radius);
    }
    else
    {
        normal = normalize_or(cross(edge1, edge2), float3(0, 0, 1));
        // Axis by axis, so that a level floor needs no more clearance for being large.
        extent = abs(edge1) + abs(edge2) + abs(edge1 - edge2);
    }

    SurfacePoint point;
    point.spot = spot;
    point.time = time;
    point.position = world_from_object.point(local);
    point.normal = normalize_or(object_from_world.transposed_direction(normal), float3(0, 0, 1));
    point.shading_normal = point.normal;
    if (shape.normals.values != nullptr)
    {
        float3 smooth = object_from_world.transposed_direction(spot.value(shape.normals).xyz);
        smooth = normalize_or(smooth, point.normal);
        point.shading_normal = dot(smooth, point.normal) < 0 ? -smooth : smooth;
    }
    point.edge1 = world_from_object.direction(edge1);
    point.edge2 = world_from_object.direction(edge2);
    float3 error = ROUNDING * (2 * abs(local) + 6 * extent);
    point.clearance = clearance_of(world_from_object, object_from_world, local, point.position, error, point.normal);
    return point;
}

// The cosine at which a ray meets a triangle. Other elements are taken to be met head on.
float cosine_at(Spot spot, Ray ray)
{
    if (spot.shape.is_round || spot.shape.is_sdf)
        return 1;
    uint3 corners = spot.shape.corners(spot.site.element);
    let transform = spot.object.transform(spot.site.instance, ray.time);
    float3 first = spot.shape.point_at(corners.x, ray.time);
    float3 edge1 = transform.direction(spot.shape.point_at(corners.y, ray.time) - first);
    float3 edge2 = transform.direction(spot.shape.point_at(corners.z, ray.time) - first);
    return dot(normalize_or(cross(edge1, edge2), ray.direction), ray.direction);
}
