namespace WordCount;

/// <summary>A text that follows Zipf's law: the word of rank k is on every k-th line.</summary>
internal static class MadeUpText
{
    public const long Lines = 100_000;

    private static readonly string[] Words = "The of and a to in that it I is with was whale sea ship Ahab".Split(' ');

    public static IEnumerable<(string Word, long Count)> Counts => Words.Select((word, i) => (word.ToLowerInvariant(), Lines / (i + 1)));

    public static string Line(long index) => $"{index + 1}. {string.Join(", ", Words.Where((_, i) => (index + 1) % (i + 1) == 0))}!";
}
