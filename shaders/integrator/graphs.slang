// Runs one MaterialX graph for the hits that need it, and leaves its outputs for `shade`. Each graph is a
// kernel of its own, so a new one compiles nothing else.
import accel.traverse;
import cameras.camera;
import core.ray;
import materials.graph;
import materials.material;
__exported import integrator.state;

void run_graph<G : IGraph>(G graph, uint number, Shot* shot, uint side, uint place)
{
    if (place >= shot.queues.path_counts[side])
        return;
    uint index = shot.order[place];
    let hit = shot.hits[index];
    if (!hit.found || hit.distance == COLLIDED)
        return;
    let spot = Spot(shot.objects, hit.site);
    let material = shot.materials + spot.material();
    if (material.graph != number)
        return;
    let ray = load_wide(shot.rays[side] + index);
    let cone = shot.paths[side][index].cone;
    let point = surface_at(spot, ray.time, ray.at(hit.distance));
    let at = GraphPoint(point, cone.width + hit.distance * cone.spread, ray.direction, ray.time, material.graph_inputs);
    evaluate_graph(graph, at, material.graph_inputs, shot.graph_outputs_of(index));
}
