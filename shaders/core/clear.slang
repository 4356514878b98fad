import core.dispatch;

// slangpy can clear a whole buffer only.
[shader("compute")]
[numthreads(128, 1, 1)]
void clear(uint3 id: SV_DispatchThreadID, uniform uint4* words, uniform uint count)
{
    uint index = thread_index(id);
    if (index < count)
        store_wide(words + index, uint4(0));
}
