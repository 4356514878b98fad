// Sphere, rect, disk and cylinder lights under any affine transform.
import core.affine;
import core.math;
import core.ray;
import lights.conventions;
import lights.style;
import lights.window;

// A leaf of the light tree. One that is all zeros is empty.
struct LocalLight
{
    Affine world_from_light; // A flat light's Z is at right angles to it.
    float3 radiance;
    LightKind kind;
    Style* style; // Null: plain.
    uint emitter; // A mesh's row in the table of emitters. For the others, whether it is a point.
    uint instance;

    property bool is_flat { get { return kind == LightKind.Rect || kind == LightKind.Disk; } }
    property bool is_point { get { return emitter != 0; } }
    property float3 centre { get { return world_from_light.column(3); } }

    Influence influence()
    {
        if (style == nullptr)
            return {};
        return style.influence;
    }
}

// Where a line meets the front of a light's surface, carried on past its edges.
struct Meeting
{
    float distance; // Not above zero when it sees no front.
    float3 local;
    bool grazes; // It passes by a round light.
}

// A light as it looks from one place.
struct LightView
{
    LocalLight light;
    Affine light_from_world;
    float3 position;
    float3 local; // The position in the light's space.

    __init(LocalLight light, float3 position)
    {
        this.light = light;
        this.position = position;
        light_from_world = light.world_from_light.inverse();
        local = light_from_world.direction(position - light.centre);
    }

    property float volume { get { return abs(light.world_from_light.determinant()); } }

    // Keeps the axes along which the shape is round.
    property float3 round_axes { get { return float3(light.kind == LightKind.Sphere ? 1 : 0, 1, 1); } }

    property bool sees_front { get { return light.is_flat ? local.z < 0 : length(local * round_axes) > 1; } }

    // 1 - cos of a sphere's angular radius, in its own space.
    property float versine
    {
        get
        {
            float sine_squared = 1 / dot(local, local);
            return sine_squared / (1 + safe_sqrt(1 - sine_squared));
        }
    }

    // Every direction that meets a flat light or a cylinder passes through this. A disk close by is worth
    // the samples that fall in its square's corners.
    Window window()
    {
        float3 centre = -local, x = float3(1, 0, 0), y = float3(0, 1, 0);
        if (light.kind == LightKind.Cylinder)
        {
            // It stands between the two lines of the silhouette, and the ends' near rims are projected onto it.
            float inverse = rsqrt(dot(local.yz, local.yz));
            float2 ends = float2(-1, 1) - local.x;
            float low = min(ends.x, ends.x * (1 + inverse)), high = max(ends.y, ends.y * (1 + inverse));
            centre = float3((low + high) / 2, local.yz * (inverse * inverse - 1));
            x.x = (high - low) / 2;
            y = float3(0, -local.z, local.y) * (inverse * safe_sqrt(1 - inverse * inverse));
        }
        let to_world = light.world_from_light;
        bool is_round = light.kind == LightKind.Disk && dot(local, local) > 2;
        return Window(to_world.direction(centre), to_world.direction(x), to_world.direction(y), is_round);
    }

    // A linear map stretches solid angle by its determinant over the cube of the length it gives a direction.
    float sphere_pdf(float3 direction)
    {
        float stretch = length(light_from_world.direction(direction));
        return 1 / (2 * PI * versine * (volume * stretch * stretch * stretch));
    }

    Meeting meet(float3 direction)
    {
        float3 step = light_from_world.direction(direction);
        Meeting meeting = { step.z > 0 ? -local.z / step.z : 0, float3(0), false };
        if (!light.is_flat)
        {
            // By way of the closest approach, which holds for a small light far away.
            float3 across = step * round_axes;
            float closest = -dot(local, across) / dot(across, across);
            float3 offset = local * round_axes + closest * across;
            meeting.grazes = dot(offset, offset) > 1;
            meeting.distance = closest - safe_sqrt((1 - dot(offset, offset)) / dot(across, across));
        }
        meeting.local = local + meeting.distance * step;
        return meeting;
    }

    bool is_within_edges(Meeting meeting)
    {
        if (light.kind == LightKind.Disk)
            return dot(meeting.local.xy, meeting.local.xy) <= 1;
        bool2 within = abs(meeting.local.xy) <= 1;
        return light.kind == LightKind.Sphere || (within.x && (within.y || !light.is_flat));
    }

    LightSample styled(LightSample plain, float2 at)
    {
        var sample = plain;
        sample.distance = short_of(sample.distance, position + sample.distance * sample.direction);
        if (light.style != nullptr)
        {
            sample.radiance *= light.style.factor(light.world_from_light, sample.direction, at);
            sample.apply(light.style.influence);
        }
        return sample;
    }

    // Its whole projected area, gathered at the centre.
    LightSample as_point()
    {
        float distance = length(light.centre - position);
        float3 direction = (light.centre - position) / distance;
        float3 step = light_from_world.direction(direction);
        float area = volume * (light.kind == LightKind.Rect ? 4 : PI) * (light.is_flat ? step.z : length(step));
        return { direction, distance, light.radiance * (area / sqr(distance)), area > 0 ? 1 : 0, FAR };
    }

    LightSample sample(float2 u)
    {
        LightSample sample = {};
        float2 at = 0;
        if (light.is_point)
            sample = as_point();
        else if (sees_front)
        {
            bool may_miss = false;
            if (light.kind == LightKind.Sphere)
            {
                float3 way = Frame.around(normalize(-local)).to_world(sample_cone(u, versine));
                sample.direction = normalize(light.world_from_light.direction(way));
                sample.pdf = sphere_pdf(sample.direction);
            }
            else
            {
                let through = window();
                sample.direction = through.sample(u);
                sample.pdf = through.pdf(sample.direction);
                may_miss = light.kind != LightKind.Rect && !through.is_round;
            }
            let meeting = meet(sample.direction);
            if (!(meeting.distance > 0) || (may_miss && !is_within_edges(meeting)))
                sample.pdf = 0;
            sample.distance = meeting.distance;
            sample.radiance = light.radiance;
            at = meeting.local.xy;
        }
        return sample.pdf > 0 ? styled(sample, at) : sample;
    }

    // The density with which `sample` gives a direction that meets the light.
    float pdf(float3 direction)
    {
        if (!sees_front)
            return 0;
        return light.kind == LightKind.Sphere ? sphere_pdf(direction) : window().pdf(direction);
    }
}

// What a ray finds of a light, with the density that `receiver` would sample it with. The reach is generous,
// so that a light set flush with a ceiling is found just as its shadow rays get through.
LightSample local_light_along(LocalLight light, Ray ray, float3 receiver)
{
    var view = LightView(light, ray.origin);
    let meeting = view.meet(ray.direction);
    bool is_met = view.sees_front && meeting.distance > 0 && !meeting.grazes && view.is_within_edges(meeting);
    if (!is_met || short_of(meeting.distance, ray.at(meeting.distance)) > ray.reach)
        return {};
    var found = view.styled({ ray.direction, meeting.distance, light.radiance }, meeting.local.xy);
    view.local = view.light_from_world.direction(receiver - light.centre);
    found.pdf = view.pdf(ray.direction);
    return found;
}
