namespace DryadNet.Jobs;

internal enum StageRole
{
    /// <summary>Feeds other stages. Its output is freed when they no longer need it.</summary>
    Intermediate,

    /// <summary>Lists a source. Its one vertex writes any number of partitions, one split each, whose sizes are those of the splits.</summary>
    List,

    /// <summary>The client reads its partitions in order.</summary>
    Result,

    /// <summary>Its output becomes <see cref="StagePlan.Dataset"/>.</summary>
    Materialize,

    /// <summary>Makes the job's outputs visible. It gets no copy, and no retry unless it <see cref="StagePlan.MayRepeat"/>.</summary>
    Commit,

    /// <summary>Has no inputs and runs last, once all other attempts have ended, however the job went. It removes what was staged.</summary>
    Cleanup,
}

internal static class StageRoles
{
    /// <summary>Whether the stage only prepares or tidies up, which takes next to no time.</summary>
    public static bool IsChore(this StageRole role) => role is StageRole.List or StageRole.Commit or StageRole.Cleanup;
}
