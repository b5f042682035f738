namespace DryadNet.Storage.Mapping;

/// <summary>Tells a misspelt name from another name, by an edit distance that counts swapped neighbours as one edit.</summary>
internal static class CloseNames
{
    // A replaced letter costs more than one that is added, dropped or swapped: two of them make another word, as in MinPrice and MaxPrice.
    private const int Slip = 2;
    private const int Replacement = 3;
    private const int LongName = 8;

    /// <summary>Whether one name looks like a slip of the pen for the other. Address1 and Address2, or Date and Rate, do not.</summary>
    public static bool AreClose(string first, string second)
    {
        (string a, string b) = (ColumnNames.Simplify(first), ColumnNames.Simplify(second));
        int longest = Math.Max(a.Length, b.Length);
        if (
            Math.Min(a.Length, b.Length) < 3
            || Math.Abs(a.Length - b.Length) > 2
            || !a.Where(char.IsDigit).SequenceEqual(b.Where(char.IsDigit))
        )
        {
            return a == b && longest > 0;
        }

        int allowed =
            longest >= LongName ? Slip + Replacement
            : longest > 5 || (longest > 3 && a[0] == b[0]) ? Replacement
            : Slip;
        return Distance(a, b) <= allowed;
    }

    private static int Distance(string a, string b)
    {
        int[] beforeLast = [],
            last = [.. Enumerable.Range(0, b.Length + 1).Select(j => j * Slip)];
        for (int i = 1; i <= a.Length; i++)
        {
            int[] row = new int[b.Length + 1];
            row[0] = i * Slip;
            for (int j = 1; j <= b.Length; j++)
            {
                row[j] = Math.Min(Math.Min(last[j], row[j - 1]) + Slip, last[j - 1] + (a[i - 1] == b[j - 1] ? 0 : Replacement));
                if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                {
                    row[j] = Math.Min(row[j], beforeLast[j - 2] + Slip);
                }
            }

            (beforeLast, last) = (last, row);
        }

        return last[^1];
    }
}
