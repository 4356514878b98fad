// Hands data from one group to another within a launch. The giver publishes, passes a DeviceMemoryBarrier
// and then changes a counter atomically; whoever sees that change passes a barrier too, and collects.
//
// Pointers cannot be declared coherent, and a plain load may be served by a stale cache line. Atomic
// loads and stores, at device scope, are coherent by definition.

void publish<T>(T* address, T value)
{
    let words = reinterpret<uint[sizeof(T) / 4]>(value);
    [ForceUnroll]
    for (int i = 0; i < sizeof(T) / 4; i++)
        ((Atomic<uint>*)address)[i].store(words[i]);
}

T collect<T>(T* address)
{
    uint words[sizeof(T) / 4];
    [ForceUnroll]
    for (int i = 0; i < sizeof(T) / 4; i++)
        words[i] = ((Atomic<uint>*)address)[i].load();
    return reinterpret<T>(words);
}
