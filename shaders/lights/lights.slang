// All the scene's lights, as the integrator sees them. A sample first chooses between the infinite lights
// and the tree of local ones, then a light, then a direction; rays that find a light repeat those odds.
import core.dispatch;
import core.math;
import core.ray;
import geometry.surface;
__exported import lights.conventions;
import lights.emitter;
import lights.infinite;
import lights.linking;
import lights.local;
import lights.portals;
import lights.tree;
import materials.material;

extern static const bool HAS_LOCAL_LIGHTS = true;
extern static const bool HAS_EMITTERS = true; // Implies the one above, and HAS_RARE_LIGHTS implies both.

// Neither side knows what blocks it, and a lamp in a room matters however bright the sun is outside.
static const float LEAST_SHARE_OF_A_SIDE = 0.2;

struct EmittingObject
{
    uint emitter;    // One more than its row. 0: the object does not emit.
    uint first_item; // Where its instances begin in `leaf_of_item`.
}

struct Lights
{
    InfiniteLight* infinite;
    Tree tree; // Without clusters when there are no local lights.
    LocalLight* leaves;
    Box* boxes; // Null when no light in the tree can be hit.
    Emitter* emitters;
    EmittingObject* objects;
    uint* leaf_of_item;
    Shadow* shadows;
    Links links;
    Portals portals;
    uint infinite_count;
    uint object_count;
    // A ray that the BSDF drew with a lower density does not look for the lights in the tree.
    float least_searching_pdf;

    property bool has_tree { get { return HAS_LOCAL_LIGHTS && tree.clusters != nullptr; } }

    // More than one, in a tree that is quick to descend.
    property bool are_a_few
    {
        get { return has_tree ? tree.depth + infinite_count > 0 && tree.steps <= 2 : infinite_count > 1; }
    }

    // Null when the object does not emit.
    Emitter* emitter_of(uint object)
    {
        if (!HAS_EMITTERS || object >= object_count || objects[object].emitter == 0)
            return nullptr;
        return emitters + (objects[object].emitter - 1);
    }

    bool reaches<Light : ILight>(Light light, Receiver receiver)
    {
        return links.holds(light.influence.link, receiver.link_set);
    }

    // The root of the irradiance: in the shadow of a strong light, a weak one is all there is.
    float infinite_weight(uint index, Receiver receiver)
    {
        let light = infinite + index;
        return links.holds(light.influence.link, receiver.link_set) ? sqrt(light.irradiance(receiver)) : 0;
    }

    Odds odds(Receiver receiver)
    {
        Odds odds = { 0, has_tree ? 1 : 0, HAS_RARE_LIGHTS ? portals.total_weight(receiver) : 0 };
        [loop]
        for (uint i = 0; i < infinite_count; i++)
            odds.infinite_total += infinite_weight(i, receiver);
        if (has_tree && odds.infinite_total > 0)
        {
            float local = sqrt(load_wide(tree.clusters + tree.root).importance(receiver, 0));
            float share = local / (local + odds.infinite_total);
            odds.local = local > 0 ? clamp(share, LEAST_SHARE_OF_A_SIDE, 1 - LEAST_SHARE_OF_A_SIDE) : 0;
        }
        return odds;
    }
}

struct Odds
{
    float infinite_total; // Of the infinite lights' weights.
    float local;          // The chance of going to the tree.
    float portal_total;   // Of the portals' weights.

    float of_infinite(float weight) { return weight > 0 ? (1 - local) * (weight / infinite_total) : 0; }

    float of_portals(InfiniteLight* light) { return HAS_RARE_LIGHTS && portal_total > 0 ? light.portal_share : 0; }
}

// The density of both ways to sample an infinite light, given a sample with that of its own way.
float pdf_with_portals(Lights* lights, Receiver receiver, Odds odds, float portal_chance, LightSample light)
{
    if (!HAS_RARE_LIGHTS || portal_chance == 0)
        return light.pdf;
    return lerp(light.pdf, lights.portals.density(receiver, light.direction) / odds.portal_total, portal_chance);
}

LightSample sample_infinite(Lights* lights, Receiver receiver, Odds odds, float3 u)
{
    uint chosen = 0;
    float weight = odds.infinite_total;
    if (lights.infinite_count > 1)
    {
        float remaining = u.z * odds.infinite_total;
        [loop]
        for (uint i = 0; i < lights.infinite_count && remaining >= 0; i++)
        {
            float next = lights.infinite_weight(i, receiver);
            remaining -= next;
            chosen = next > 0 ? i : chosen;
            weight = next > 0 ? next : weight;
        }
        u.z = saturate(1 + remaining / weight);
    }
    let infinite = lights.infinite + chosen;
    float portal_chance = odds.of_portals(infinite);
    LightSample light;
    if (HAS_RARE_LIGHTS && takes_second(u.z, 1 - portal_chance, portal_chance))
        light = infinite.toward(receiver, lights.portals.sample(receiver, float3(u.xy, u.z * odds.portal_total)));
    else
    {
        light = infinite.sample(receiver, u.xy, { u.z, 0 });
        portal_chance = light.pdf > 0 ? portal_chance : 0;
    }
    light.pdf = pdf_with_portals(lights, receiver, odds, portal_chance, light) * odds.of_infinite(weight);
    return light;
}

LightSample sample_if_linked<Light : ILight>(Lights* lights, Light light, Receiver receiver, float2 u, Chooser chooser)
{
    if (!lights.reaches(light, receiver))
        return {};
    return light.sample(receiver, u, chooser);
}

LightSample sample_local(Lights* lights, Object* objects, Material* materials, Receiver receiver, float chance,
                         float3 u)
{
    Chooser chooser = { u.z, asuint(u.x) * 0x9E3779B1 + asuint(u.y) };
    uint leaf = lights.tree.choose(receiver, 0, chooser, chance);
    if (!(chance > 0))
        return {};
    let chosen = load_wide(lights.leaves + leaf);
    LightSample light;
    if (HAS_EMITTERS && chosen.kind == LightKind.Mesh)
    {
        MeshLight mesh = { lights.emitters + chosen.emitter, objects, materials, chosen.instance };
        light = sample_if_linked(lights, mesh, receiver, u.xy, chooser);
    }
    else if (chosen.is_volume)
        light = sample_if_linked(lights, VolumeLight(chosen.at(receiver.time)), receiver, u.xy, chooser);
    else
    {
        light = sample_if_linked(lights, AnalyticLight(chosen.at(receiver.time)), receiver, u.xy, chooser);
        light.alone_below = max(light.alone_below, lights.least_searching_pdf);
    }
    light.pdf *= chance;
    return light;
}

// `u.z` chooses the light, and `u.xy` the place on it.
LightSample sample_light(Lights* lights, Object* objects, Material* materials, Receiver receiver, float3 u)
{
    let odds = lights.odds(receiver);
    LightSample light = {};
    if (HAS_LOCAL_LIGHTS && takes_second(u.z, 1 - odds.local, odds.local))
        light = sample_local(lights, objects, materials, receiver, odds.local, u);
    else if (odds.infinite_total > 0)
        light = sample_infinite(lights, receiver, odds, u);
    if (!(light.pdf > 0 && light.pdf < FAR && max_of(light.radiance) > 0))
        return {};
    return light;
}

// The next leaf after `node` in the tree whose box the ray crosses, or 0. It needs no stack.
uint next_crossed(Lights* lights, uint node, Ray ray, float3 inverse_direction)
{
    bool descends = node < 2;
    [loop]
    while (true)
    {
        if (descends)
            node = max(4 * node, 2);
        else
        {
            node >>= firstbitlow(~node) & ~1u;
            if (node++ < 2)
                return 0;
        }
        descends = load_wide(lights.boxes + node).is_crossed(ray.origin, inverse_direction, ray.reach);
        if (descends && node >= lights.tree.first_leaf)
            return node;
    }
}

float3 local_lights_along(Lights* lights, Arrival arrival, Odds odds, Ray ray)
{
    float3 inverse_direction = 1 / select(abs(ray.direction) > 1e-20, ray.direction, 1e-20);
    bool is_alone = lights.tree.depth == 0;
    uint node = lights.tree.root;
    float3 sum = 0;
    [loop]
    do
    {
        if (!is_alone && (node = next_crossed(lights, node, ray, inverse_direction)) == 0)
            break;
        uint leaf = node - lights.tree.first_leaf;
        let crossed = AnalyticLight(load_wide(lights.leaves + leaf).at(ray.time));
        var light = crossed.evaluate_with_pdf(arrival, ray);
        if (max_of(light.radiance) > 0 && lights.reaches(crossed, arrival.from))
        {
            light.pdf *= arrival.needs_pdf ? odds.local * lights.tree.chance_of(leaf, arrival.from, 0) : 0;
            sum += arrival.gain(light);
        }
    } while (!is_alone);
    return sum;
}

// The weighted light of the analytic lights along a ray, and of the infinite ones if its reach is FAR. The
// ray may start past `arrival.from`, beyond surfaces that did not bend it.
float3 light_along(Lights* lights, Arrival arrival, Ray ray)
{
    bool escapes = ray.reach >= FAR;
    bool searches = HAS_LOCAL_LIGHTS && lights.boxes != nullptr;
    searches = searches && (arrival.pdf == 0 || arrival.pdf >= lights.least_searching_pdf);
    if (!escapes && !searches)
        return 0;
    let odds = lights.odds(arrival.from);
    float3 sum = searches ? local_lights_along(lights, arrival, odds, ray) : 0;
    [loop]
    for (uint i = 0; escapes && i < lights.infinite_count; i++)
    {
        let infinite = lights.infinite + i;
        var light = infinite.evaluate_with_pdf(arrival, ray.direction);
        if (max_of(light.radiance) > 0 && lights.links.holds(infinite.influence.link, arrival.from.link_set))
        {
            float weight = lights.infinite_count == 1 ? odds.infinite_total : lights.infinite_weight(i, arrival.from);
            light.pdf = pdf_with_portals(lights, arrival.from, odds, odds.of_portals(infinite), light);
            light.pdf *= odds.of_infinite(weight);
            sum += arrival.gain(light);
        }
    }
    return sum;
}

// The domes, for a camera's ray.
float3 background(Lights* lights, Ray ray, float cone_angle, Tally tally = {})
{
    float3 sum = 0;
    [loop]
    for (uint i = 0; i < lights.infinite_count; i++)
    {
        float3 radiance = lights.infinite[i].backdrop(ray, cone_angle);
        tally.add(lights.infinite[i].influence.group, radiance, 0);
        sum += radiance;
    }
    return sum;
}

// What a ray gains from the light at a leaf of the tree. `leaf` is read only if the light can be sampled.
float3 gain_from<Light : ILight>(Lights* lights, Arrival arrival, Light source, Light.Found found, uint* leaf)
{
    if (!lights.reaches(source, arrival.from))
        return 0;
    var light = source.evaluate_with_pdf(arrival, found);
    if (light.pdf > 0)
    {
        float chance = lights.odds(arrival.from).local * lights.tree.chance_of(*leaf, arrival.from, 0);
        light.pdf = chance > 0 ? light.pdf * chance : 0;
    }
    return arrival.gain(light);
}

// The weighted emission of a surface that a ray going in `direction` has hit. `computed` is what its graph left.
float3 emission_at(Lights* lights, Object* objects, Material* materials, Arrival arrival, SurfacePoint point,
                   float3 direction, float4* computed = nullptr, float footprint = 0)
{
    let site = point.spot.site;
    let emitter = lights.emitter_of(site.object);
    if (!HAS_EMITTERS || emitter == nullptr)
        return 0;
    if (!HAS_RARE_LIGHTS)
        computed = nullptr;
    let leaf = lights.leaf_of_item + (lights.objects[site.object].first_item + site.instance);
    MeshLight mesh = { emitter, objects, materials, site.instance };
    return gain_from(lights, arrival, mesh, MeshHit(point, direction, computed, footprint), leaf);
}

// The weighted emission of the volume at a leaf of the tree, which a ray has gathered from a point.
float3 volume_emission_at(Lights* lights, Arrival arrival, uint* leaf, float3 point, float3 radiance)
{
    let volume = VolumeLight(load_wide(lights.leaves + *leaf).at(arrival.from.time));
    return gain_from(lights, arrival, volume, VolumeHit(point, radiance), leaf);
}

bool casts_shadow(Lights* lights, uint shadow, uint blocker_link_set)
{
    return shadow == 0 || lights.links.holds(lights.shadows[shadow].link, blocker_link_set);
}

// What a blocker at that distance from the receiver lets through.
float3 shadowed(Lights* lights, uint shadow, float blocker_distance)
{
    return shadow == 0 ? 0 : lights.shadows[shadow].behind(blocker_distance);
}
