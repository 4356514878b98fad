// Random walks in a slab that lies under the XY plane.
import bsdf.openpbr;
import bsdf.phase;
import core.dispatch;
import core.math;
import core.sobol;
import core.warps;
import integrator.media;

struct Turn
{
    float2 u;
    float3 wi;
    float3 drawn;
    float pdf;
}

[shader("compute")]
[numthreads(64, 1, 1)]
void turn(uint3 id: SV_DispatchThreadID, uniform Medium* medium, uniform Turn* turns, uniform uint count)
{
    if (thread_index(id) >= count)
        return;
    let each = turns + thread_index(id);
    let walk = Walk.under(*medium, float3(0, 0.6, 0.8), 0.1);
    float3 throughput = float3(0.2, 1, 0.6), direction = float3(1, 0, 0);
    float2 u = each.u;
    var channels = Channels.choose(throughput, u.y);
    each.pdf = dot(channels.chances, walk.turn_pdf(HenyeyGreenstein(-direction, medium.anisotropy), each.wi));
    each.drawn = walk.turn(channels, direction, u, throughput);
}

struct Outcome
{
    float3 reflected;
    float3 transmitted;
    uint steps;
}

// `up` is 1 for a guided walk, and 0 for a plain one.
[shader("compute")]
[numthreads(64, 1, 1)]
void cross_slab(uint3 id: SV_DispatchThreadID, uniform Medium* medium, uniform Outcome* outcomes, uniform uint count,
                uniform float thickness, uniform float up)
{
    if (thread_index(id) >= count)
        return;
    Sampler sampler = { hash(thread_index(id)), 0, 0 };
    float3 throughput = 1, direction = -sample_cosine_hemisphere(sampler.draw(0).xy);
    float depth = 0, v = sampler.draw(0).z;
    var channels = Channels.choose(throughput, v);
    uint steps = 1;
    for (bool scatters = true; scatters; steps++)
    {
        float4 u = sampler.draw(steps);
        let walk = Walk.under(*medium, float3(0, 0, up), depth);
        float reach = (direction.z > 0 ? depth : thickness - depth) / abs(direction.z);
        float distance = min(walk.step_length(channels, direction, u.z), reach);
        scatters = distance < reach;
        throughput *= walk.step_weight(channels, direction, distance, scatters);
        depth -= distance * direction.z;
        if (scatters)
            direction = Walk.under(*medium, float3(0, 0, up), depth).turn(channels, direction, u.xy, throughput);
    }
    outcomes[thread_index(id)] = { direction.z > 0 ? throughput : 0, direction.z > 0 ? 0 : throughput, steps };
}
