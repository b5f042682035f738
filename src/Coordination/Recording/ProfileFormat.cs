using DryadNet.Jobs;

namespace DryadNet.Recording;

/// <summary>Writes the members of the log that hold the profile. Figures that are zero are left out.</summary>
internal static class ProfileFormat
{
    public static void Write(JsonLines json, PlannedOperator[]? operators)
    {
        if (operators is null)
        {
            return;
        }

        json.Open("operators", '[');
        foreach (PlannedOperator planned in operators)
        {
            json.Open(null, '{').Add("kind", planned.Kind.ToString()).Add("action", planned.Action).Add("code", planned.Code);
            json.Add("rowsIn", planned.RowsIn).Add("sites", planned.Sites);
            if (planned.RowsOut is int counter)
            {
                json.Add("rowsOut", counter);
            }

            if (planned.Pairs is int pairs)
            {
                json.Add("pairs", pairs);
            }

            if (planned.Input is int input)
            {
                json.Add("input", input);
            }

            if (planned.EstimatedRows is double rows && double.IsFinite(rows))
            {
                json.Add("estimatedRows", rows);
            }

            json.Close('}');
        }

        json.Close(']');
    }

    public static void Write(JsonLines json, AttemptProfile? profile)
    {
        if (profile is null)
        {
            return;
        }

        json.Open("profile", '{').Add("microseconds", profile.Microseconds).Add("jitMicroseconds", profile.JitMicroseconds);
        json.Add("rows", profile.Rows).Open("sites", '[');
        foreach (SiteFigures site in profile.Sites)
        {
            json.Open(null, '{').Add("site", site.Site);
            AddIfAny(json, "microseconds", site.Microseconds);
            AddIfAny(json, "peakBytes", site.PeakBytes);
            AddIfAny(json, "spilledBytes", site.SpilledBytes);
            if (!site.Skipped.IsEmpty())
            {
                json.Open("skipped", '{').Add("files", site.Skipped.Files).Add("rowGroups", site.Skipped.RowGroups);
                json.Add("rows", site.Skipped.Rows).Add("badRows", site.Skipped.BadRows).Close('}');
            }

            json.Close('}');
        }

        json.Close(']').Close('}');
    }

    private static void AddIfAny(JsonLines json, string name, long figure)
    {
        if (figure != 0)
        {
            json.Add(name, figure);
        }
    }
}
