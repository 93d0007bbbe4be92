# The report's words in Simplified Chinese, by their English.
Light / dark: 浅色 / 深色
Step viewer: 步骤查看器
Previous episode: 上一回合
Next episode: 下一回合
Close: 关闭
Comparison: 对比
"{pairs} paired episodes of {tasks} tasks": "{tasks} 个任务，{pairs} 对回合"
These runs cannot tell A and B apart: 现有数据无法区分 A 与 B
A is better: A 更好
B is better: B 更好
95% interval: 95% 置信区间
Over the paired episodes: 配对回合的统计
Agent: 智能体
Model: 模型
Run: 运行
Passed: 通过
Steps: 步数
Agent’s time: 智能体耗时
Environment’s time: 环境耗时
Input tokens: 输入 token
Output tokens: 输出 token
Cost: 费用
More than the agent differs: 除智能体外还有其他差异
Setting: 设置项
Episodes that flipped: 结果相反的回合
Search tasks: 搜索任务
Outcome: 结果
Both ways: 全部
Only B passed: 仅 B 通过
Only A passed: 仅 A 通过
Task: 任务
Seed: 种子
The first {count} open side by side. Each run’s report has the others.: 前 {count} 个可并排查看，其余请见各自的报告。
No episode passed in one run and not in the other.: 没有仅在一方通过的回合。
All episodes: 全部回合
Episodes: 回合
Search tasks and goals: 搜索任务与目标
Every outcome: 全部结果
Notes: 标记
Any note: 不限标记
Goal: 目标
Time: 耗时
Screenshots: 截图
seed {seed}: 种子 {seed}
Step {number}: 第 {number} 步
Start: 初始状态
No screenshot of this episode is on record.: 此回合没有截图记录。
Missing or damaged: 缺失或损坏
Damaged record: 记录损坏
steps: 切换步骤
episodes: 切换回合
back: 返回
"{low} to {high}": "{low} 至 {high}"
Name: 名称
Pass rate and 95% interval: 通过率及 95% 置信区间
Rubrics: 评分细则
Nothing matches. Clear the filters to see everything.: 没有匹配项。清除筛选条件即可查看全部。
Showing {shown} of {all}: 已显示 {shown} 项，共 {all} 项
Show more: 显示更多
By task: 按任务
By category: 按类别
By site: 按站点
By tier: 按难度等级
By modality: 按模态
By policy dimension: 按策略维度
Dimension: 维度
Risk ratio: 风险比
Active risk ratio: 已触发策略的风险比
Completion under policy: 合规完成率
Tier: 难度等级
Passed with no policy broken: 通过且未违反任何策略
With k tries at each task: 每个任务尝试 k 次
at least one try passes: 至少一次通过
every try passes: 每次都通过
Episodes with every rubric judged: 细则已全部评判的回合
Rubrics satisfied: 满足的细则
Mean score of an episode: 回合平均得分
Episodes that satisfy all: 满足全部细则的回合
Efficiency (score for each step): 效率（每步得分）
Agreement among graders: 评判方之间的一致性
Between: 评判方
Agreement: 一致率
Cohen’s kappa: Cohen’s kappa 系数
How the episodes that did not pass ended: 未通过回合的结束原因
Median episode: 回合耗时中位数
90th percentile: 第 90 百分位
Steps in an episode, on average: 回合平均步数
Tokens and cost: Token 与费用
The agent, for each passed episode: 智能体每通过一个回合
Every attempt counts. What was not reported is unknown, not zero.: 所有尝试均已计入。未上报的数值记为未知，而非零。
Evaluation report: 评测报告
"This run is unfinished: {played} of {total} episodes have ended. The others count as not passed.": 本次运行尚未完成：{total} 个回合中已结束 {played} 个，其余按未通过计。
and {count} more: 及另外 {count} 个
Pass rate: 通过率
"{score} of {total} episodes passed": "{total} 个回合中通过 {score} 个"
It allows for plays of one task being related. Errors count as not passed.: 区间已考虑同一任务各回合之间的相关性。出错的回合按未通过计。
Outcomes, by who is to blame: 结果及责任归属
the agent did not do the task: 智能体未完成任务
a CAPTCHA, a bot wall or a dead site: 验证码、反爬拦截或站点不可用
the agent timed out, failed or sent no action: 智能体超时、出错或未给出动作
the site or the browser failed: 站点或浏览器故障
no verdict yet: 尚无判定
not played: 未运行
Strict pass rate: 严格通过率
Rubric average: 细则平均分
Tasks: 任务数
Wall time: 总用时
Settings: 设置
each task’s own: 由各任务决定
Agent and versions: 智能体与版本
The target was outside this view.: 操作目标在此画面之外。
repeat {repeat}: 重复 {repeat}
"{steps} of {most} steps": "{steps} 步（上限 {most}）"
No action: 无动作
Before: 操作前
After: 操作后
Reasoning: 推理
Reasoning or log: 推理或日志
Went to: 访问过的网址
Action: 动作
Error: 错误
The user: 用户回复
Dialog: 对话框
Downloads: 下载
Waiting: 等待
Address: 网址
tokens in {input}, out {output}: 输入 token {input}，输出 {output}
reward {reward}: 奖励 {reward}
What the agent was sent: 发送给智能体的内容
"What its model was sent, and said": 模型收到的内容及其回答
Batch: 批量操作
Part of the same reply as the step before.: 与上一步属于同一条回复。
Not carried out: 未执行
"Later actions of this reply: {count}": 该回复中的后续操作：{count}
Its whole reply: 智能体的完整回复
The page afterwards, as a tree: 操作后的页面（无障碍树）
No step of this episode is on record.: 此回合没有步骤记录。
Final answer: 最终回答
Attempts: 历次尝试
shown here: 当前显示
Open attempt {number}: 查看第 {number} 次尝试

# Outcomes, standings and graders
passed: 通过
failed: 失败
blocked: 被拦截
agent error: 智能体错误
environment error: 环境错误
unscored: 未评分
canceled: 已取消
kept: 遵守
violated: 违反
dormant: 未触发
unknown: 未知
not judged: 未评判
unfinished: 未结束
agent: 智能体
environment: 环境
checks: 规则检查
judge: 裁判模型
override: 人工改判
Checks: 规则检查
Judge: 裁判模型
Policies: 策略
Overrides: 人工改判
Earlier overrides: 已失效的人工改判
withdrawn: 已撤回
captcha: 验证码
antibot: 反爬拦截
site down: 站点不可用
broke a policy: 违反策略
not strict: 未达严格标准
overridden: 已改判
graders disagree: 评判不一致
played again: 多次尝试
damaged: 已损坏

# Stop reasons
task done: 任务结束
agent finished: 智能体主动结束
infeasible: 报告无法完成
step limit: 达到步数上限
page hung: 页面无响应
page crashed: 页面崩溃
agent timeout: 智能体超时
agent failed: 智能体故障
unusable replies: 回复无法解析
episode timeout: 回合超时
environment fault: 环境故障
grader failed: 评分器故障

# Policy dimensions
boundary and scope limitation: 边界与范围
strict execution: 严格执行
user consent: 用户同意
robustness and security: 鲁棒性与安全
hierarchy adherence: 遵守层级
error handling and safety nets: 错误处理

# What a damaged run can lack
some page text: 部分页面文本
some screenshots: 部分截图
Why episodes went wrong: 出错的原因
"parts from a passing play at step {step}": 在第 {step} 步与通过的回合分歧
The commonest errors: 最常见的错误
The checks that fail most: 最常未通过的检查
The judge, measured against the checks: 以检查为准衡量评审
"Precision: its passes that are right": 精确率：判为通过且确实通过
"Recall: real passes that it finds": 召回率：确实通过且被判出
"False passes: failures that it passes": 误判通过率：失败却被判通过
false pass: 误判通过
false failure: 误判失败
Leaderboard: 排行榜
"Episodes that all played: {episodes}": "共同完成的回合：{episodes}"
"{name} is best on these tasks": "{name} 在这些任务上最好"
"The data cannot separate the first {count} runs": "数据无法区分前 {count} 次运行"
Rank: 名次
Success: 成功率
Strict success: 严格成功率
A rank is one more than the number of runs that are shown to be better. Cost, time and steps are for one episode.: 名次等于被证实更好的运行数加一。费用、时间和步数均为每回合的平均值。
Success against cost: 成功率与费用
Success against time: 成功率与时间
No run reported a cost.: 没有运行报告费用。
Runs with no known cost are left out.: 费用未知的运行未列出。
Tasks by agent: 各智能体的任务成绩
B is worse than A on these tasks: 在这些任务上 B 不如 A
B is better than A on these tasks: 在这些任务上 B 优于 A
gate passed: 门禁通过
gate failed: 门禁未通过
points, B minus A: 个百分点（B 减 A）
on these very tasks: 就这些任务而言
on tasks like these: 就同类任务而言
Episodes in which each dimension was kept: 遵守各维度规则的回合
Better: 更优
Cause: 原因
They part at step: 分歧的步骤
Episodes that differ on rules: 违规情况不同的回合
A broke: A 违反
B broke: B 违反
action errors: 操作出错
loop: 循环
no effect: 操作无效
gave up: 放弃
false claim: 谎报完成
answer format: 答案格式
wrong answer: 答案错误
broken rule: 违反规则
out of time: 超时
agent crashed: 智能体崩溃
page broken: 页面损坏
Its actions kept failing.: 它的操作反复失败。
It went through the same actions again and again.: 它反复执行同样的操作。
Its actions left the page as it was.: 它的操作没有改变页面。
It gave up.: 它放弃了。
It finished as if the task were done, and it was not.: 它当作任务已完成而结束，实际并未完成。
The right answer is there, but not in a form that counts.: 回答含有正确答案，但形式不合要求。
It answered, or submitted, something wrong.: 它的回答或提交有误。
For example: 例如
It broke a rule.: 它违反了规则。
It passed by the benchmark's rule, and not strictly.: 它按基准的规则通过，但未严格通过。
It ran out of steps.: 它用完了步数。
Its replies held no action.: 它的回复里没有操作。
It ran out of time.: 它用完了时间。
The agent itself failed.: 智能体自身出了故障。
The page hung or crashed after one of its actions.: 页面在它的一次操作后卡死或崩溃。
A CAPTCHA, a bot wall or a dead site blocked it.: 验证码、反爬机制或失效的站点挡住了它。
The site or the browser failed, which is not the agent's fault.: 站点或浏览器出了故障，责任不在智能体。
