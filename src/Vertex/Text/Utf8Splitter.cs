using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;

namespace DryadNet.Vertex;

/// <summary>The pieces of <see cref="string.Split(char, StringSplitOptions)"/> at an ASCII separator, found 16 bytes at a time.</summary>
internal unsafe ref struct Utf8Splitter
{
    private readonly byte* _bytes;
    private readonly int _length;
    private readonly byte _separator;
    private int _start;
    private int _window;
    private uint _found;

    /// <param name="text">A local variable, so that its address holds.</param>
    /// <param name="separator">Below 0x80.</param>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public Utf8Splitter(in Utf8Text text, char separator)
    {
        ReadOnlySpan<byte> bytes = Utf8Strings.NotNull(in text).Bytes;
        _bytes = (byte*)Unsafe.AsPointer(ref MemoryMarshal.GetReference(bytes));
        (_length, _separator, _window) = (bytes.Length, (byte)separator, -16);
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool Next(out Utf8Text piece)
    {
        while (_found == 0 && (_window += 16) < _length)
        {
            // Text is 16 bytes at least, inline or not, so a last window can always be moved back to fit.
            int from = Math.Min(_window, Math.Max(_length - 16, 0));
            uint all = Vector128.Equals(Vector128.Load(_bytes + from), Vector128.Create(_separator)).ExtractMostSignificantBits();
            _found = (all >> (_window - from)) & ((1u << Math.Min(_length - _window, 16)) - 1);
        }

        int start = _start;
        int end = _found == 0 ? _length : _window + BitOperations.TrailingZeroCount(_found);
        _found &= _found - 1;
        _start = end + 1;
        if (start > _length)
        {
            piece = default;
            return false;
        }

        piece = new Utf8Text(_bytes + start, end - start);
        return true;
    }
}
