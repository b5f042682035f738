using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using DryadNet.Vertex;

namespace DryadNet.Storage.Parquet;

/// <summary>RLE_DICTIONARY, formerly PLAIN_DICTIONARY: the width of a code in bits, then runs of codes. Each code is checked.</summary>
internal sealed unsafe class DictionaryDecoder : ValueDecoder
{
    private readonly RleBitPackedDecoder _codes;
    private readonly PageBuffer _output;
    private readonly int _width;

    public DictionaryDecoder(ByteCursor bytes, DictionaryPage dictionary, ColumnType type, PageBuffer output)
    {
        int bits = bytes.Left == 0 ? 0 : bytes.ReadByte();
        (_codes, Dictionary, _width, _output) = (new RleBitPackedDecoder(bytes, bits), dictionary, WidthOf(type), output);
    }

    public DictionaryPage Dictionary { get; }

    public override int Longest => Dictionary.Longest;

    public override byte* Read(int count)
    {
        Span<int> codes = (stackalloc int[Selection.MostRows])[..count];
        ReadCodes(codes);
        return Gather(Dictionary.Entries, _width, codes, _output);
    }

    public override void Skip(int count) => _codes.Skip(count);

    public void ReadCodes(Span<int> codes)
    {
        if (!codes.IsEmpty)
        {
            _codes.Read(codes);
            Check(Greatest(MemoryMarshal.Cast<int, uint>(codes)));
        }
    }

    /// <summary>Reads only the codes at some ascending indexes, each into its own place, and moves past the last.</summary>
    public void PickCodes(ReadOnlySpan<int> indexes, Span<int> codes) => Check(_codes.Pick(indexes, codes));

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private static uint Greatest(ReadOnlySpan<uint> codes)
    {
        (uint greatest, Vector<uint> lanes) = (0, Vector<uint>.Zero);
        ReadOnlySpan<Vector<uint>> vectors = MemoryMarshal.Cast<uint, Vector<uint>>(codes);
        foreach (Vector<uint> vector in vectors)
        {
            lanes = Vector.Max(lanes, vector);
        }

        for (int lane = 0; lane < Vector<uint>.Count; lane++)
        {
            greatest = Math.Max(greatest, lanes[lane]);
        }

        foreach (uint code in codes[(vectors.Length * Vector<uint>.Count)..])
        {
            greatest = Math.Max(greatest, code);
        }

        return greatest;
    }

    private void Check(uint greatest)
    {
        if (greatest >= Dictionary.Count)
        {
            throw new InvalidDataException($"A page refers to entry {greatest} of a dictionary that has {Dictionary.Count}.");
        }
    }
}
