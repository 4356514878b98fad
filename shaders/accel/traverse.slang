// Finds what rays hit, in a compute shader. `Hit` and `IRayQueue` serve the hardware tracer too.
import core.math;
import accel.leaf;
import accel.march;
import accel.segment;
import accel.slabs;
import accel.triangle;
__exported import core.ray;
__exported import accel.tree;

extern static const bool HAS_ROUND = false;
extern static const bool HAS_MOTION = false;

struct Hit
{
    Site site;
    float distance; // FAR when nothing was found.

    property bool found { get { return distance < FAR; } }
}

// A lane's supply of rays. Each `next` that gives a ray is followed by one `finish`.
interface IRayQueue
{
    // False: there is no more work for this lane.
    [mutating] bool next(out Ray ray);

    // Whether a hit counts. It is asked at most once for each element, in no particular order.
    [mutating] bool accepts(Site site);

    [mutating] void finish(Hit hit);

    // Called for each node opened and each leaf tested.
    [mutating] void count_step() {}
}

// A wave stops to fetch rays when no more than this many eighths of its lanes are still busy.
static const uint REFILL_EIGHTHS = 5;
// It goes on testing leaves, while the other lanes wait, as long as more than this many eighths have some.
static const uint LEAF_EIGHTHS = 2;
static const uint NO_ELEMENT = ~0u;

// Cells of one parent that a ray has yet to visit.
struct Siblings
{
    uint first;
    uint slots; // The low byte: those to visit. The next: all that are stored.

    static Siblings root() { return { ROOT, 0x101 }; }

    property bool any_left { get { return (slots & 255) != 0; } }
}

// One ray's way through the trees. The stack is kept apart, so that all of this stays in registers.
struct Walk
{
    Ray ray;         // Its reach shrinks to the nearest hit.
    Site nearest;
    Cell* tree;
    SlabRay local;
    Siblings siblings;
    uint depth;      // Of the stack.

    // The instance that the ray is in.
    int entry_depth; // -1: none.
    uint object, instance;
    Traits traits;
    float3 direction;
    Shear shear;
    uint first_leaf, stored_leaves, leaves;

    [mutating] void begin(Cell* top)
    {
        nearest.element = NO_ELEMENT;
        depth = 0;
        leaves = 0;
        siblings = Siblings.root();
        return_to(top);
    }

    [mutating] void return_to(Cell* top)
    {
        tree = top;
        local = SlabRay(ray.origin, ray.direction);
        entry_depth = -1;
    }

    [mutating] Cell take_cell()
    {
        uint slot = local.first_slot(siblings.slots);
        siblings.slots ^= 1u << slot;
        return Cell.load(tree + (siblings.first + rank_of(slot, siblings.slots >> 8)));
    }

    [mutating] void open(Cell node)
    {
        uint met = local.slots_met(node, ray.reach);
        siblings = { node.links.first_child, met >> 16 | node.links.cell_slots << 8 };
        first_leaf = node.links.first_leaf;
        stored_leaves = node.links.slots;
        leaves = met & 0xFFFF;
    }

    // Replaces an instance with its tree's root, unless it is not drawn.
    [mutating] void enter(inout Cell cell, Accel* accel, uint filtered_flags)
    {
        siblings.slots = 0;
        if (cell.tree == nullptr)
            return;
        object = cell.links.first_child;
        instance = cell.links.first_leaf;
        traits = cell.traits;
        if (filtered_flags == ~0u || (cell.object_flags & filtered_flags) != 0)
            traits.bits |= Traits.FILTERED;
        var entry = cell.entry;
        if (HAS_MOTION && traits.has(Traits.MOVES))
            entry = Entry.of(accel.objects[object].transform(instance, ray.time));
        direction = entry.direction(ray.direction);
        local = SlabRay(entry.point(ray.origin), direction);
        shear = Shear(direction);
        tree = cell.tree;
        entry_depth = depth;
        cell = Cell.load(tree + ROOT);
    }

    [mutating] Crossing cross_leaf(Accel* accel, out uint element)
    {
        uint bit = firstbithigh(leaves);
        leaves ^= 1u << bit;
        let address = (uint4*)tree + (first_leaf + LEAF_QUADS * rank_of(bit, stored_leaves));
        bool is_round = HAS_ROUND && traits.kind == LeafKind.Segment;
        var leaf = Leaf.load(address, is_round ? 0 : shear.first_axis);
        element = leaf.element;
        if (HAS_FIELDS && traits.kind == LeafKind.Cell)
            return cross_cell(accel.objects[object].shape, element, local.origin, direction);
        if (HAS_MOTION && traits.has(Traits.DEFORMS))
        {
            let shape = accel.objects[object].shape;
            if (is_round)
                leaf = gather_segment(shape, element, ray.time);
            else
                leaf = gather_triangle(shape, element, ray.time).turned(shear.first_axis);
        }
        if (is_round)
            return cross_segment(leaf, local.origin, direction);
        return cross_triangle(leaf, local.origin, shear);
    }

    // At equal distances the lowest site wins, so that the picture does not depend on the trees' shapes.
    bool is_nearer(float distance, uint element)
    {
        if (distance != ray.reach)
            return distance > 0 && distance < ray.reach;
        Site site = { object, instance, element, float2(0) };
        return nearest.element != NO_ELEMENT && site.precedes(nearest);
    }

    property Hit hit { get { return { nearest, nearest.element == NO_ELEMENT ? FAR : ray.reach }; } }
}

// Whether more than so many eighths of `lanes` are here. It steers only the order of the work.
bool is_crowded(uint eighths, uint lanes)
{
    return 8 * WaveActiveCountBits(true) > eighths * lanes;
}

// Traces the queue's rays, each to its nearest accepted hit or, with ANY_HIT, to the first one found.
// `accepts` is asked on objects that have any of `filtered_flags`, and on all objects when that is ~0u.
void trace<Q : IRayQueue, let ANY_HIT : bool>(Accel* accel, inout Q queue, uint filtered_flags)
{
    let top = accel.top;
    uint2 stack[2 * MOST_LEVELS];
    Walk walk;
    // Slang cannot tell that neither is read before it is written, and clearing all of the stack is slow.
    stack[0] = walk.depth = 0;
    bool busy = false;
    [loop]
    while (true)
    {
        if (!busy)
        {
            if (!queue.next(walk.ray))
                break;
            walk.begin(top);
            busy = top != nullptr;
        }
        uint lanes = WaveActiveCountBits(true);
        [loop]
        while (busy)
        {
            if (walk.leaves == 0)
            {
                queue.count_step();
                var cell = walk.take_cell();
                if (walk.siblings.any_left)
                    stack[walk.depth++] = uint2(walk.siblings.first, walk.siblings.slots);
                if (cell.links.is_instance)
                    walk.enter(cell, accel, filtered_flags);
                if (!cell.links.is_instance)
                    walk.open(cell);
            }

            [loop]
            while (walk.leaves != 0)
            {
                queue.count_step();
                uint element;
                let crossing = walk.cross_leaf(accel, element);
                if (walk.is_nearer(crossing.distance, element))
                {
                    Site site = { walk.object, walk.instance, element, crossing.weights };
                    bool counts = true;
                    if (walk.traits.has(Traits.FILTERED))
                        counts = queue.accepts(site);
                    if (counts)
                    {
                        walk.nearest = site;
                        walk.ray.reach = crossing.distance;
                        if (ANY_HIT)
                            walk.leaves = walk.siblings.slots = walk.depth = 0;
                    }
                }
                if (walk.leaves == 0 || !is_crowded(LEAF_EIGHTHS, lanes))
                    break;
            }

            if (walk.leaves == 0 && !walk.siblings.any_left)
            {
                busy = walk.depth > 0;
                if (!busy)
                    break;
                if (walk.depth == walk.entry_depth)
                    walk.return_to(top);
                uint2 pushed = stack[--walk.depth];
                walk.siblings = { pushed.x, pushed.y };
            }
            if (!is_crowded(REFILL_EIGHTHS, lanes))
                break;
        }
        if (!busy)
            queue.finish(walk.hit);
    }
}
