// Runs the MaterialX graphs for the hits or the light samples that need one, and leaves their outputs. It is a kernel of
// its own, so a new kind of node compiles nothing else.
import accel.traverse;
import cameras.camera;
import core.ray;
import materials.graph;
import materials.material;
__exported import integrator.state;

// Where a graph is to run, and where its outputs go. Those are null if there is nothing to do.
struct GraphTask
{
    float4* outputs;
    float4* program;
    Spot spot;
    Ray ray; // It ends at the spot.
    float footprint;
}

GraphTask at_hit(LaunchParams* params, uint side, uint place)
{
    GraphTask task;
    task.outputs = nullptr;
    uint index = params.order[place];
    let hit = params.hits[index];
    if (!hit.found)
        return task;
    let spot = Spot(params.objects, hit.site);
    let material = params.materials + spot.material();
    if (material.graph == nullptr)
        return task;
    var ray = load_wide(params.rays[side] + index);
    ray.reach = hit.distance;
    let cone = params.paths[side][index].cone;
    return { params.graph_outputs_of(index), material.graph, spot, ray,
             cone.width + hit.distance * cone.spread };
}

GraphTask at_emission_sample(EmissionBatch* batch, uint index)
{
    GraphTask task;
    task.outputs = nullptr;
    if (!batch.has(index))
        return task;
    let spot = Spot(batch.objects, batch.samples[index].site);
    let material = batch.materials + spot.material();
    if (material.graph == nullptr)
        return task;
    return { batch.outputs_of(index), material.graph, spot, batch.samples[index].ray, ANY_FOOTPRINT };
}

// For the places in `batch`, or if that is null for the hits on that `side` of the queues.
void run_graphs<Graphs : IGraphs>(LaunchParams* params, uint side, EmissionBatch* batch, uint place)
{
    let paging = batch == nullptr ? params.paging : batch.paging;
    if (!take_item(paging, place, batch == nullptr ? params.queues.sorted_count : *batch.count))
        return;
    watch_tiles(paging);
    let task = batch == nullptr ? at_hit(params, side, place) : at_emission_sample(batch, place);
    if (task.outputs == nullptr)
        return;
    let ray = task.ray;
    var point = surface_at(task.spot, ray.time, ray.at(ray.reach));
    point.shape_hair();
    let at = GraphPoint(point, task.footprint, ray.direction, ray.time, task.program);
    Graphs.evaluate(task.program, at, task.outputs);
    if (lacks_tiles())
        defer_item(paging, place);
}
