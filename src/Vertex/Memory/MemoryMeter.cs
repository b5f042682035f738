using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>Adds up the memory that one operator holds. Objects that rows refer to are sized by sampling.</summary>
internal sealed class MemoryMeter
{
    private const int SampleEveryBytes = 32 << 10;
    private const int LongestInterval = 251;

    private int _untilSample;
    private int _samples;

    public long Bytes { get; set; }

    /// <summary>The heap memory behind a typical recent row.</summary>
    public long HeapBytesPerRow { get; private set; }

    /// <summary>Charges the objects that a row keeps alive.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Count<T>(in T row)
    {
        if (RuntimeHelpers.IsReferenceOrContainsReferences<T>())
        {
            if (--_untilSample < 0)
            {
                Sample(ObjectSizer.HeapBytes(row));
            }
            else
            {
                Bytes += HeapBytesPerRow;
            }
        }
    }

    private void Sample(long bytes)
    {
        Bytes += bytes;
        _samples = Math.Min(_samples + 1, 16);
        HeapBytesPerRow += (bytes - HeapBytesPerRow) / _samples;
        _untilSample = (int)Math.Min(Math.Min(_samples * _samples, LongestInterval), SampleEveryBytes / (HeapBytesPerRow + 1));
    }
}
