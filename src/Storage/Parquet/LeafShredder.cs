using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using ParquetSharp;
using ParquetSharp.Schema;

namespace DryadNet.Storage.Parquet;

/// <summary>Gathers a batch of one column's levels and encoded values.</summary>
internal sealed class LeafShredder<T, TStored> : Shredder<T>, Shredder.ILeaf
    where TStored : unmanaged
{
    private readonly List<short> _definitions = [];
    private readonly List<short> _repetitions = [];
    private readonly List<TStored> _values = [];
    private readonly TimeKinds _kinds = new();
    private readonly Func<T, TStored> _encode;
    private readonly BatchMemory _memory;
    private readonly short _level;

    public LeafShredder(Place place, LeafEncoder<T, TStored> encoder)
    {
        (_encode, _level, _memory, Leaves) = (encoder.Encode, place.Level, place.Memory, [this]);
        Node = new PrimitiveNode(place.Name, place.Repetition, encoder.Logical, encoder.Physical, encoder.Length);
    }

    public override void Add(T value, short repetition)
    {
        AddLevels(value is null ? (short)(_level - 1) : _level, repetition);
        if (value is not null)
        {
            _values.Add(_encode(value));
        }

        if (typeof(T) == typeof(DateTime))
        {
            _kinds.Add(Unsafe.As<T, DateTime>(ref value).Kind, 1);
        }
    }

    void ILeaf.AddNull(short definition, short repetition) => AddLevels(definition, repetition);

    public void Flush(ColumnWriter writer, TimeKinds kinds)
    {
        // The library wants values also for a batch of nulls.
        _values.Add(default);
        ((ColumnWriter<TStored>)writer).WriteBatch(
            _definitions.Count,
            CollectionsMarshal.AsSpan(_definitions),
            CollectionsMarshal.AsSpan(_repetitions),
            CollectionsMarshal.AsSpan(_values)
        );
        kinds.Add(_kinds);
        _definitions.Clear();
        _repetitions.Clear();
        _values.Clear();
        _kinds.Clear();
    }

    private void AddLevels(short definition, short repetition)
    {
        _definitions.Add(definition);
        _repetitions.Add(repetition);
        _memory.Bytes += Unsafe.SizeOf<TStored>();
    }
}
