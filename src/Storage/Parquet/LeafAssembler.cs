using System.Runtime.ExceptionServices;
using ParquetSharp;

namespace DryadNet.Storage.Parquet;

/// <summary>Gives one column's levels and values one at a time.</summary>
internal sealed class LeafAssembler<T> : Assembler<T>, Assembler.ILeaf
{
    private const int BufferedLevels = 512;

    private readonly short[] _definitions = new short[BufferedLevels];
    private readonly short[] _repetitions = new short[BufferedLevels];
    private readonly T[] _values = new T[BufferedLevels];
    private readonly LeafDecoder<T> _decoder;
    private readonly ColumnReader _reader;
    private readonly BatchMemory _memory;
    private readonly short _level;
    private int _count;
    private int _next;
    private int _decoded;
    private int _nextValue;

    public LeafAssembler(LeafNode node, RowGroupColumns columns, BatchMemory memory, LeafDecoder<T> decoder) =>
        (_decoder, _reader, _memory, _level, Leaves) = (decoder, columns.Open(node), memory, node.Level, [this]);

    public short Definition => HasMore() ? _definitions[_next] : throw new InvalidDataException("A column ends early.");

    public short Repetition => HasMore() ? _repetitions[_next] : (short)0;

    public void SkipNull() => _next = Definition < _level ? _next + 1 : throw new InvalidDataException("The columns of a struct disagree.");

    public void Skip() => _next += HasMore() ? 1 : 0;

    public override T Read()
    {
        bool present = Definition == _level;
        _next++;
        if (!present)
        {
            return Null<T>();
        }

        if (_nextValue == _decoded)
        {
            (_decoded, _nextValue) = (_decoder.Decode(_values, _memory), 0);
            if (_decoded == 0)
            {
                ExceptionDispatchInfo.Throw(_decoder.Misfit ?? new InvalidDataException("A column has too few values."));
            }
        }

        return _values[_nextValue++];
    }

    private bool HasMore()
    {
        while (_next == _count && _reader.HasNext)
        {
            (_count, _next) = (_decoder.Fetch(_reader, _definitions, _repetitions, _values), 0);
        }

        return _next < _count;
    }
}
