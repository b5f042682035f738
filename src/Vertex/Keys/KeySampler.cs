using System.Globalization;
using DryadNet.Jobs;

namespace DryadNet.Vertex;

/// <summary>
/// Finds the most frequent key of a shuffle from at most one row of a batch. The gaps between samples grow with the rows seen, so
/// a billion rows cost a thousand samples, and each sample stands for the rows since the one before.
/// </summary>
internal sealed class KeySampler
{
    public const int FirstGap = 256;

    private const int LeastHits = 3;
    private const int MostTextChars = 200;

    /// <summary>By hash, the rows of the one sample that has no name yet.</summary>
    private readonly Dictionary<int, long> _unnamed = [];
    private readonly Dictionary<string, Tally> _tallies = [];
    private Tally? _leader;
    private long _rows;

    /// <summary>How many rows to let pass before the next sample.</summary>
    public long Gap => Math.Max(FirstGap, _rows / 64);

    public HeavyKey? Heaviest => _leader is { Hits: >= LeastHits } leader ? new HeavyKey(leader.Text, leader.Rows) : null;

    /// <summary>Which row of a batch to take, so that no period in the data fools the sample.</summary>
    public int Choose(int rows) => StableHash.Partition(StableHash.Of((ulong)_rows + 1), rows);

    /// <summary>Takes a sample. If its hash was seen before, it says so, and the sample must be given to <see cref="Name"/>.</summary>
    public bool Repeats(int hash, long rows)
    {
        _rows += rows;
        return !_unnamed.TryAdd(hash, rows);
    }

    /// <summary>Counts by text as well as by hash, since keys that have no stable hash all have the same.</summary>
    public void Name(int hash, long rows, object?[] key)
    {
        string text = key is [var only] ? TextOf(only) : $"({string.Join(", ", Array.ConvertAll(key, TextOf))})",
            identity = hash.ToString(CultureInfo.InvariantCulture) + ' ' + text;
        if (!_tallies.TryGetValue(identity, out Tally? tally))
        {
            _tallies.Add(identity, tally = new Tally(text));
        }

        tally.Hits += _unnamed[hash] > 0 ? 2 : 1;
        tally.Rows += rows + _unnamed[hash];
        _unnamed[hash] = 0;
        _leader = _leader is null || tally.Rows > _leader.Rows ? tally : _leader;
    }

    private static string TextOf(object? value)
    {
        try
        {
            string text = Convert.ToString(value, CultureInfo.InvariantCulture) ?? "";
            text = text.Length > MostTextChars ? text[..MostTextChars] + "…" : text;
            return value switch
            {
                null or Utf8Text { IsNull: true } => "null",
                string or Utf8Text => $"\"{text}\"",
                _ => text,
            };
        }
        catch (Exception exception) when (exception is not OutOfMemoryException)
        {
            // ToString is the user's code, which the query did not ask to be run.
            return $"a {value!.GetType().Name}";
        }
    }

    private sealed class Tally(string text)
    {
        public string Text => text;

        public int Hits { get; set; }

        public long Rows { get; set; }
    }
}
