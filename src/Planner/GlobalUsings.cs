global using System.Linq.Expressions;
// Each step of the planner may use only those before it. PlannerLayerTests has their order.
global using DryadNet.Planner.Analysis;
global using DryadNet.Planner.CodeGen;
global using DryadNet.Planner.CSharp;
global using DryadNet.Planner.Expressions;
global using DryadNet.Planner.JoinOrder;
global using DryadNet.Planner.Logical;
global using DryadNet.Planner.Physical;
global using DryadNet.Planner.Plan;
global using DryadNet.Planner.Rules;
global using DryadNet.Planner.Stages;
global using DryadNet.Planner.Statistics;
global using DryadNet.Planner.Translation;
global using DryadNet.Vertex;
// A column is a variable that a plan node defines. Expressions name columns as their free parameters.
global using Column = System.Linq.Expressions.ParameterExpression;
