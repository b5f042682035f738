using System.Globalization;
using System.Reflection;
using DryadNet.Jobs;
using DryadNet.Storage;
using DryadNet.Vertex;

namespace DryadNet.Execution;

/// <summary>Runs one attempt on the calling thread, in the client's process or in a vertex host.</summary>
internal static class AttemptRunner
{
    /// <summary>The stack of a thread that runs attempts. Deeply nested values and long pipelines need more than the default.</summary>
    public const int StackBytes = 16 << 20;

    /// <summary>The attempt's context, whose progress any thread may watch. The function gives each of the attempt's inputs.</summary>
    public static VertexContext CreateContext(
        AttemptSpec spec,
        JobEnvironment job,
        Func<InputSpec, IVertexInput> open,
        CancellationToken cancellation
    )
    {
        var inputs = new IVertexInput[spec.Inputs.Length];
        for (int i = 0; i < inputs.Length; i++)
        {
            inputs[i] = open(spec.Inputs[i]);
        }

        return new VertexContext
        {
            Job = job,
            AttemptName = spec.AttemptName(),
            Stage = spec.Stage,
            FirstPartition = spec.FirstPartition,
            PartitionCount = spec.PartitionCount,
            Inputs = inputs,
            Buckets = spec.Buckets,
            Calls = spec.Calls,
            PrefixRows = spec.PrefixRows,
            JobHasFailed = spec.JobHasFailed,
            Cancellation = cancellation,
        };
    }

    /// <summary>Runs the attempt under the job's culture, and never throws. The caller owns the output, which only success has.</summary>
    public static AttemptReport Run(AttemptSpec spec, Assembly? code, VertexContext context, out VertexOutput? output)
    {
        output = null;
        VertexProgram? program = null;
        try
        {
            using var stores = StoreScope.Enter(context);
            context.Cancellation.ThrowIfCancellationRequested();
            string culture = context.Job.Settings.Culture;
            if (CultureInfo.CurrentCulture.Name != culture)
            {
                CultureInfo.CurrentCulture = CultureInfo.GetCultureInfo(culture);
            }

            Type type = code?.GetType(spec.Program) ?? Type.GetType(spec.Program, throwOnError: true)!;
            program = (VertexProgram)Activator.CreateInstance(type, nonPublic: true)!;
            (output, VertexResult result) = program.Run(context);
            return new AttemptReport(spec.Id, AttemptOutcome.Succeeded) { Result = result, Splits = context.Splits };
        }
        catch (Exception exception)
        {
            return Classify(spec.Id, exception, program, context.Cancellation.IsCancellationRequested) with { Splits = context.Splits };
        }
    }

    private static AttemptReport Classify(AttemptId attempt, Exception exception, VertexProgram? program, bool canceled)
    {
        if (canceled)
        {
            return new AttemptReport(attempt, AttemptOutcome.Canceled);
        }

        // The user's code may have wrapped it, as a sort does with what its input throws.
        for (Exception? cause = exception; cause is not null; cause = cause.InnerException)
        {
            if (cause is ChannelLostException lost)
            {
                return new AttemptReport(attempt, AttemptOutcome.LostInput) { Lost = lost.Location, Failure = Failure.From(lost) };
            }
        }

        return new AttemptReport(attempt, AttemptOutcome.Failed) { Failure = Describe(exception, program) };
    }

    private static Failure Describe(Exception exception, VertexProgram? program)
    {
        try
        {
            return program?.Describe(exception) ?? Failure.From(exception);
        }
        catch (Exception second)
        {
            // An exception's Message is the user's code too, and must not take the slot's thread down.
            return new Failure(exception.GetType().AssemblyQualifiedName!, $"Its message could not be read ({second.GetType()}).", null)
            {
                Original = exception,
            };
        }
    }
}
