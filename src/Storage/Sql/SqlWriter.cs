using System.Data.Common;
using DryadNet.Outputs;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Sql;

/// <summary>The rows that carry an attempt's number in the staging table of a database, or for an upsert in that of each.</summary>
internal sealed record SqlPart(int Database, long Attempt, long Rows) : StagedPart;

/// <summary>
/// Stages one partition. An append goes to the partition's own database. An upsert goes to all, since any of them may hold a key, and only
/// its new rows end up in the partition's own.
/// </summary>
internal sealed class SqlWriter<T> : PartWriter<T>
{
    // An element's place in the query's order is its partition, and below that its number.
    private const int BitsOfRowNumber = 40;

    private readonly long _attempt = Random.Shared.NextInt64();
    private readonly Action<T>? _check = ReadBack.RowCheck<T>();
    private readonly bool _isUpsert;
    private readonly int _partition;
    private readonly int _home;
    private readonly Loader[] _loaders;
    private long _rows;

    public SqlWriter(SqlSink sink, int partition, VertexContext context)
    {
        (_isUpsert, _partition, _home) = (sink.IsUpsert, partition, partition % sink.Databases);
        _loaders = [.. (_isUpsert ? Enumerable.Range(0, sink.Databases) : [_home]).Select(database => new Loader(sink, database, context))];
    }

    public override void Write(ReadOnlySpan<T> elements)
    {
        foreach (T element in elements)
        {
            Write(element, deletes: false);
        }
    }

    public override StagedPart Finish()
    {
        Array.ForEach(_loaders, loader => loader.Flush());
        return new SqlPart(_home, _attempt, _rows);
    }

    public override void Dispose() => Array.ForEach(_loaders, loader => loader.Dispose());

    private void Write(T element, bool deletes)
    {
        _check?.Invoke(element);
        ReadOnlySpan<long> counters = _isUpsert
            ? [_attempt, ((long)_partition << BitsOfRowNumber) + _rows, _home, deletes ? 1 : 0]
            : [_attempt];
        foreach (Loader loader in _loaders)
        {
            loader.Add(counters, element, deletes);
        }

        _rows++;
    }

    /// <summary>The writer of an upsert that has a DeleteWhen.</summary>
    public sealed class OfChanges(SqlSink sink, int partition, VertexContext context) : PartWriter<SqlChange<T>>
    {
        private readonly SqlWriter<T> _writer = new(sink, partition, context);

        public override void Write(ReadOnlySpan<SqlChange<T>> elements)
        {
            foreach (SqlChange<T> change in elements)
            {
                _writer.Write(change.Element, change.Deletes);
            }
        }

        public override StagedPart Finish() => _writer.Finish();

        public override void Dispose() => _writer.Dispose();
    }

    /// <summary>Gathers rows for one database. It connects only once there is one.</summary>
    private sealed class Loader(SqlSink sink, int database, VertexContext context) : IDisposable
    {
        private const int BatchBytes = 4 << 20;
        private const int BoxBytes = 32;

        private readonly List<object> _values = [];
        private (SqlField Field, Func<T, object?> Get, Func<object, object>? Convert)[] _fields = [];
        private SqlStaging? _staging;
        private int _width;
        private long _bytes;

        /// <summary>The counters are the values of <see cref="SqlStaging.Counters"/>.</summary>
        public void Add(ReadOnlySpan<long> counters, T element, bool deletes)
        {
            if (_staging is null)
            {
                sink.Guard(database, Begin);
            }

            foreach (long counter in counters)
            {
                Add(counter);
            }

            foreach ((SqlField field, Func<T, object?> get, Func<object, object>? convert) in _fields)
            {
                // An element that deletes often has nothing but its keys, and its other members need not fit their columns.
                object? value = deletes && !field.IsKey && !field.IsVersion ? null : get(element);
                object stored = value is null && field.IsKey ? throw UpsertMembers.NullKey(field.Member.Name) : field.ToStored(value);
                Add(convert is null ? stored : convert(stored));
            }

            _width = counters.Length + _fields.Length;
            if (_bytes >= BatchBytes)
            {
                Flush();
            }
        }

        public void Flush()
        {
            if (_values.Count > 0)
            {
                sink.Guard(database, Load);
                _values.Clear();
                _bytes = 0;
            }
        }

        public void Dispose() => _staging?.Dispose();

        private void Add(object value)
        {
            _values.Add(value);
            _bytes +=
                BoxBytes
                + value switch
                {
                    string text => 2L * text.Length,
                    byte[] bytes => bytes.Length,
                    _ => 0,
                };
        }

        private void Load()
        {
            try
            {
                _staging!.Load(_values, _width);
            }
            catch (DbException e) when (StagedColumn(e.Message) is { } column)
            {
                throw new InvalidOperationException($"{e.Message.TrimEnd('.')}. That stands for the column '{column}'.", e);
            }
        }

        /// <summary>The table's name for a column that MySQL's message calls by its name in the staging table.</summary>
        private string? StagedColumn(string message) =>
            _fields
                .Where(
                    (_, i) =>
                        message.Contains($"'c{i}' at row", StringComparison.Ordinal)
                        || message.Contains($"`c{i}` at row", StringComparison.Ordinal)
                )
                .Select(each => each.Field.Column)
                .FirstOrDefault();

        private void Begin()
        {
            _staging = sink.Staging(database, context);
            SqlField[] fields = context.Job.Share(sink.StagingName(database, context), () => _staging.Begin(context.Job));
            _fields = Array.ConvertAll(fields, field => (field, field.Member.Getter<T, object?>(), _staging.Dialect.ConverterFor(field)));
        }
    }
}
