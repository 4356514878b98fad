// The steps of subsurface walks. They outnumber all other events where there are any, and this kernel is much smaller
// than `shade`, so a GPU runs many more of its threads at once.
import accel.traverse;
import core.dispatch;
import integrator.nested_dielectrics;
import integrator.state;
import integrator.vertex;

// A walk that reaches the surface is left to `shade`. Under an open mesh, a subsurface is endlessly deep.
[shader("compute")]
[numthreads(WAVE_GROUP, 1, 1)]
void step_walks(uint3 id: SV_DispatchThreadID, uniform LaunchParams* params, uniform uint side)
{
    uint index = thread_index(id);
    static const uint WALKS = IN_MEDIUM | IN_SUBSURFACE;
    if (index >= params.queues.path_counts[side] || (params.paths[side][index].flags & WALKS) != WALKS)
        return;
    var vertex = Vertex.at(params, side, index);
    if (!vertex.scatter_in_medium(true))
    {
        params.paths[side][index].throughput = vertex.path.throughput;
        return;
    }
    params.hits[index].distance = COLLIDED;
    vertex.finish(side, any(vertex.path.throughput > 0));
}
