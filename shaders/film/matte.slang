// What covers a pixel, and how much of it: the ranks of a Cryptomatte.

static const uint MATTE_RANKS = 8;

struct Cover
{
    uint id; // 0 while the place is free.
    float weight;
}

// With every place taken, the lightest gives way, so that something large still gets in when it comes late.
void add_cover(Cover* matte, Cover cover)
{
    if (!(cover.weight > 0 && cover.weight < 1e30) || cover.id == 0)
        return;
    uint lightest = 0;
    [loop]
    for (uint rank = 0; rank < MATTE_RANKS; rank++)
    {
        if (matte[rank].id == cover.id)
        {
            matte[rank].weight += cover.weight;
            return;
        }
        lightest = matte[rank].weight < matte[lightest].weight ? rank : lightest;
    }
    if (matte[lightest].weight <= cover.weight)
        matte[lightest] = cover;
}

// The heaviest first.
void sort_covers(Cover* matte)
{
    [loop]
    for (uint rank = 0; rank < MATTE_RANKS; rank++)
    {
        uint heaviest = rank;
        [loop]
        for (uint other = rank + 1; other < MATTE_RANKS; other++)
            heaviest = matte[other].weight > matte[heaviest].weight ? other : heaviest;
        let displaced = matte[rank];
        matte[rank] = matte[heaviest];
        matte[heaviest] = displaced;
    }
}
