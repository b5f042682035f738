using System.Runtime.InteropServices;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Delta;

/// <summary>One thing that an upsert does: it drops a row of a data file, or if there is no file, it deals with an element.</summary>
/// <param name="File">The data file. All its steps are in one partition.</param>
/// <param name="Row">The row there, counted from 0.</param>
/// <param name="Element">The element.</param>
/// <param name="Writes">Whether this step makes a row of the element. With a file, that row keeps the columns that no member fills.</param>
internal readonly record struct UpsertStep<T>(string? File, long Row, T Element, bool Writes);

/// <summary>What an attempt staged for one partition of an upsert.</summary>
/// <param name="Files">The new rows, and what is left of the files that it rewrote.</param>
/// <param name="Removed">Those files.</param>
/// <param name="Keys">The ranges of its elements' keys, on the table's columns. Null if it had no elements.</param>
internal sealed record UpsertedFiles(WrittenFile[] Files, string[] Removed, ScanCondition[]? Keys) : StagedFiles(Files, "");

/// <summary>Carries out the steps that <see cref="UpsertQuery"/> yields.</summary>
internal sealed record UpsertSink<TRow>(DeltaSink Real, string[] Keys) : DataSink
{
    public override PartWriter<T> Open<T>(int partition, VertexContext context) =>
        (PartWriter<T>)(object)new Writer(this, partition, context);

    public override PreparedOutput Prepare(IReadOnlyList<StagedPart> parts, VertexContext context) => Real.Prepare(parts, context);

    public override CommitState Settle(VertexContext context) => Real.Settle(context);

    public override void Cleanup(VertexContext context) => Real.Cleanup(context);

    public override string ToString() => Real.ToString();

    private sealed class Writer(UpsertSink<TRow> sink, int partition, VertexContext context) : PartWriter<UpsertStep<TRow>>
    {
        // The columns that updated rows keep are held while they are copied, and their size is not known.
        private const int LeastUpdateBytes = 1024;

        private readonly Rewriter _rewriter = new(sink.Real, partition, context);
        private readonly Dictionary<string, List<long>> _dropped = [];
        private readonly List<UpsertStep<TRow>> _updates = [];
        private long _updateBytes;
        private KeyRange[]? _keys;
        private PartWriter<TRow>? _rows;

        public override void Write(ReadOnlySpan<UpsertStep<TRow>> elements)
        {
            foreach (UpsertStep<TRow> step in elements)
            {
                if (step.File is not null)
                {
                    Drop(step.File, step);
                    continue;
                }

                foreach (KeyRange key in _keys ??= Array.ConvertAll(sink.Keys, name => new KeyRange(name, sink.Real.Table.Schema)))
                {
                    key.Add(step.Element);
                }

                if (step.Writes)
                {
                    (_rows ??= sink.Real.Open<TRow>(partition, context)).Write([step.Element]);
                }
            }
        }

        public override StagedPart Finish()
        {
            WrittenFile[] inserted = (_rows?.Finish() as StagedFiles)?.Files ?? [];
            WriteUpdates();
            foreach ((string file, List<long> rows) in _dropped)
            {
                _rewriter.Keep(file, rows);
            }

            return new UpsertedFiles(
                [.. inserted, .. _rewriter.Written],
                [.. _dropped.Keys],
                _keys?.SelectMany(key => key.Conditions).ToArray()
            );
        }

        public override void Dispose() => _rows?.Dispose();

        private void Drop(string file, UpsertStep<TRow> step)
        {
            (CollectionsMarshal.GetValueRefOrAddDefault(_dropped, file, out _) ??= []).Add(step.Row);
            if (step.Writes)
            {
                _updates.Add(step);
                _updateBytes += LeastUpdateBytes + ObjectSizer.HeapBytes(step.Element);
            }

            if (_updateBytes >= Math.Max(context.MemoryBytes, 8 << 20))
            {
                WriteUpdates();
            }
        }

        private void WriteUpdates()
        {
            foreach (IGrouping<string, (long, TRow)> file in _updates.GroupBy(step => step.File!, step => (step.Row, step.Element)))
            {
                _rewriter.Update(file.Key, file);
            }

            _updates.Clear();
            _updateBytes = 0;
        }
    }

    /// <summary>The least and the greatest value of one key member.</summary>
    private sealed class KeyRange
    {
        private readonly Func<TRow, object> _get;
        private readonly int _column;
        private readonly bool _isOrdered;
        private object? _least;
        private object? _greatest;

        public KeyRange(string name, StructType schema)
        {
            Member[] members = RecordMap.Readable(typeof(TRow));
            int index = Array.FindIndex(members, member => member.Name == name);
            _column = ColumnNames.Find(members.Select(member => member.Column), schema.Names)[index];
            Type type = members[index].ValueType;
            (Func<TRow, object> get, DeltaType column) = (members[index].Getter<TRow, object>(), schema.Fields[_column].Type);
            _get = element => UpsertValues.AsStored(get(element), (PrimitiveType)column);
            _isOrdered = type.IsAssignableTo(typeof(IComparable)) && type.Assembly == typeof(int).Assembly;
        }

        public IEnumerable<ScanCondition> Conditions => _isOrdered ? [OneOf.Between(_column, _least!, _greatest!)] : [];

        public void Add(TRow element)
        {
            if (_isOrdered)
            {
                object value = _get(element);
                _least = _least is null || UpsertValues.Compare(value, _least) < 0 ? value : _least;
                _greatest = _greatest is null || UpsertValues.Compare(value, _greatest) > 0 ? value : _greatest;
            }
        }
    }
}
