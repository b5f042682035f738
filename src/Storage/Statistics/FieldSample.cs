using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>The values of one field in a few runs of neighbouring rows, and what they suggest of the whole source.</summary>
internal abstract class FieldSample
{
    private const int LongestInlineText = 15;

    private readonly HashSet<ulong> _hashes = [];
    private ulong _previous;
    private long _rows;
    private long _runs;
    private long _nulls;
    private long _extraBytes;
    private (double Least, double Greatest)? _bounds;

    public static FieldSample For(Type type) => (FieldSample)Activator.CreateInstance(typeof(Of<>).MakeGenericType(type))!;

    public abstract void Add(SplitReader reader, int column, int rows);

    /// <param name="rows">The rows of the whole source.</param>
    public FieldStatistics? Scale(double rows) =>
        _rows == 0
            ? null
            : new FieldStatistics
            {
                Distinct = Distinct(Math.Max(rows, _rows) / _rows),
                NullShare = (double)_nulls / _rows,
                ExtraBytes = (double)_extraBytes / _rows,
                Bounds = _bounds,
            };

    /// <summary>
    /// Finds the number of equally frequent values of which a sample of this size would be expected to show as many as it does. Equal
    /// values side by side count as one draw, since a source that is clustered by the field would otherwise seem to have very few.
    /// </summary>
    private double Distinct(double scale)
    {
        (double low, double high) = (_hashes.Count, _runs * scale);
        for (int step = 0; step < 50 && low < high; step++)
        {
            double values = Math.Sqrt(low * high);
            double expected = values * (1 - Math.Pow(1 - (1 / scale), _runs * scale / values));
            (low, high) = expected < _hashes.Count ? (values, high) : (low, values);
        }

        return Math.Max(1, Math.Round(low));
    }

    private void Add(ulong hash, bool isNull, int extraBytes, double? number)
    {
        _runs += _rows++ == 0 || hash != _previous ? 1 : 0;
        _hashes.Add(_previous = hash);
        _nulls += isNull ? 1 : 0;
        _extraBytes += extraBytes;
        _bounds = FieldStatistics.Widen(_bounds, number, number);
    }

    private sealed class Of<T> : FieldSample
    {
        public override void Add(SplitReader reader, int column, int rows)
        {
            foreach (T value in reader.Column<T>(column)[..rows])
            {
                if (value is Utf8Text text)
                {
                    Add(text.TableHash(), text.IsNull, text.ByteCount <= LongestInlineText ? 0 : text.ByteCount, null);
                }
                else
                {
                    Add(
                        (ulong)(value?.GetHashCode() ?? 0),
                        value is null,
                        2 * ((value as string)?.Length ?? 0),
                        FieldStatistics.AsNumber(value)
                    );
                }
            }
        }
    }
}
