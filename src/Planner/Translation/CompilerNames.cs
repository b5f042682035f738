namespace DryadNet.Planner.Translation;

/// <summary>Takes the names that the C# compiler made up out of a printed lambda, so that it reads like the user's source.</summary>
/// <remarks>Every query passes through here, and loading the regular expression library would slow a program's start.</remarks>
internal static class CompilerNames
{
    public static string Hide(string lambda)
    {
        // What holds the range variables of a query expression: "it.sale.Amount" was written "sale.Amount".
        lambda = Replace(lambda, "<>h__TransparentIdentifier", "row");
        return Replace(lambda, " <>f__AnonymousType", "");
    }

    /// <summary>Replaces each numbered name that has the given start, or drops it if one of its members follows.</summary>
    private static string Replace(string text, string start, string standIn)
    {
        string[] parts = text.Split(start);
        for (int i = 1; i < parts.Length; i++)
        {
            string rest = parts[i].TrimStart("0123456789`".ToCharArray());
            parts[i] = rest.StartsWith('.') ? rest[1..] : standIn + rest;
        }

        return string.Concat(parts);
    }
}
