// Which path works on which pixel when.
//
// A fixed number of slots each carry one path at a time, and start their next job when it ends. A slot
// owns a square block of pixels in one layer of the film, so nothing is summed by two paths at once,
// and the order of every sum is fixed: the same seed gives the same picture. A large image has large
// blocks, visited coarse to fine; a small one has blocks of one pixel, and several layers.
// At most one of `block_shift` and `layer_shift` is above 0.

static const uint STRIP_HEIGHT = 8;

struct Job
{
    uint2 pixel;
    uint rank; // The pixel's place in its block's order.
    uint sample;
    bool is_probe; // The ray through the pixel's centre, for depth and ids.
}

// Bits 0, 2, 4... of x, packed together.
uint even_bits(uint x)
{
    x &= 0x55555555;
    x = (x | (x >> 1)) & 0x33333333;
    x = (x | (x >> 2)) & 0x0f0f0f0f;
    x = (x | (x >> 4)) & 0x00ff00ff;
    return (x | (x >> 8)) & 0xffff;
}

struct Schedule
{
    uint2 size;
    uint2 blocks;
    uint block_shift; // A block's side is 2 to this power.
    uint layer_shift;
    uint samples;
    uint probes; // 1 when each pixel is probed before its first sample.

    property uint rank_bits { get { return 2 * block_shift; } }

    property uint layers { get { return 1u << layer_shift; } }

    // Where the film keeps the sums of a slot's pixel.
    uint cell(uint slot, uint rank) { return (slot << rank_bits) | rank; }

    uint slot_of(uint cell) { return cell >> rank_bits; }

    // A number for the cell's pixel, the same in every layer.
    uint pixel_id(uint cell) { return cell >> layer_shift; }

    // Blocks are numbered down the columns of a strip, so that a wave's rays lie close together.
    uint first_slot_at(uint2 pixel)
    {
        uint2 block = pixel >> block_shift;
        uint top = block.y / STRIP_HEIGHT * STRIP_HEIGHT;
        return (top * blocks.x + block.x * min(STRIP_HEIGHT, blocks.y - top) + block.y - top) << layer_shift;
    }

    uint2 pixel_of(uint slot, uint rank)
    {
        uint block = slot >> layer_shift;
        uint top = block / (STRIP_HEIGHT * blocks.x) * STRIP_HEIGHT;
        uint height = min(STRIP_HEIGHT, blocks.y - top);
        uint place = block - top * blocks.x;
        uint2 within = reversebits(uint2(even_bits(rank), even_bits(rank >> 1))) >> 16 >> (16 - block_shift);
        return (uint2(place / height, top + place % height) << block_shift) + within;
    }

    uint rank_of(uint2 pixel)
    {
        uint rank = 0;
        for (uint bit = 0; bit < block_shift; bit++)
            rank = (rank << 2) | ((pixel.x >> bit) & 1) | (((pixel.y >> bit) & 1) << 1);
        return rank;
    }

    // How many of a slot's first jobs are probes. They alternate with its first round of samples.
    uint probes_among(uint slot, uint jobs)
    {
        return probes != 0 && slot % layers == 0 ? min((jobs + 1) / 2, 1u << rank_bits) : 0;
    }

    // A slot's job of that number. Its pixel may be off the image, and its sample past the last.
    Job job(uint slot, uint number)
    {
        uint probed = probes_among(slot, number);
        uint turn = number - probed;
        Job job;
        job.is_probe = probes_among(slot, number + 1) > probed;
        job.rank = turn % (1u << rank_bits);
        job.pixel = pixel_of(slot, job.rank);
        job.sample = (turn >> rank_bits << layer_shift) + slot % layers;
        return job;
    }

    // The samples that a slot has started in one of its pixels, after that many jobs.
    uint samples_started(uint slot, uint rank, uint jobs)
    {
        uint rounds = (jobs - probes_among(slot, jobs) + (1u << rank_bits) - 1 - rank) >> rank_bits;
        return min(rounds, (samples + layers - 1 - slot % layers) >> layer_shift);
    }
}
