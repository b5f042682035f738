using System.Reflection;
using System.Reflection.Emit;

namespace DryadNet.Planner.Analysis;

/// <summary>Recognizes an <c>if</c> that only decides whether to log, as in <c>if (Warned.TryAdd(code, 0)) log.LogWarning(…)</c>.</summary>
internal static class LogGuards
{
    public static bool GuardsOnlyLogging(Step[] body, Instruction branch)
    {
        bool IsInside(Step step) => step.Instruction.Offset > branch.Offset && step.Instruction.Offset < branch.Operand;

        bool IsHarmless(Step step) =>
            step.Instruction.Code.FlowControl switch
            {
                FlowControl.Return or FlowControl.Throw => false,
                FlowControl.Branch or FlowControl.Cond_Branch => step.Instruction.Code != OpCodes.Switch
                    && step.Instruction.Operand > branch.Offset
                    && step.Instruction.Operand <= branch.Operand,
                FlowControl.Call => step.Member is MethodBase called && (Logs(called) || Formats(called)),
                _ when Is(step, "stloc") => !Array.Exists(
                    body,
                    other => !IsInside(other) && Is(other, "ldloc") && other.Instruction.Operand == step.Instruction.Operand
                ),
                _ => !Is(step, "st")
                    || Is(step, "stelem.ref")
                    || step.Member is FieldInfo { FieldType.Name: nameof(Boolean), IsPrivate: true },
            };

        return branch.Code.FlowControl == FlowControl.Cond_Branch
            && branch.Code != OpCodes.Switch
            && Array.Exists(body, step => IsInside(step) && step.Member is MethodBase called && Logs(called))
            && Array.TrueForAll(body, step => !IsInside(step) || IsHarmless(step));
    }

    private static bool Is(Step step, string code) => step.Instruction.Code.Name!.StartsWith(code, StringComparison.Ordinal);

    private static bool Logs(MethodBase method) =>
        method is MethodInfo { ReturnType.Name: "Void", DeclaringType.Name: var owner }
        && (
            owner is "Console" or "TextWriter" or "Debug" or "Trace" or "Log" or "ILog" or "LoggerExtensions"
            || owner.EndsWith("Logger", StringComparison.Ordinal)
        );

    private static bool Formats(MethodBase method) =>
        method.Name is nameof(ToString) or nameof(Array.Empty) or ['g', 'e', 't', '_', ..]
        || method.DeclaringType!.Name is nameof(String) or "DefaultInterpolatedStringHandler";
}
